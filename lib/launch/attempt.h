#pragma once

#include "launch/arrange.h"

namespace disttrain {

// Has every other node parse the job's data, and checks that each finds the same data and model.
void prepare_others(const Job& job, Crew& crew);

// One run of all ranks on all nodes, from `checkpoint` if that is not empty. Returns the signal
// that asked them to stop, or 0; and false if a second Ctrl-C ended them unsaved. If any fails,
// ends the rest and throws the first cause, as Supervisor::run does.
std::pair<int, bool> run_attempt(const Job& job, Crew& crew, const Arrangement& arrangement,
                                 Supervisor& supervisor, const fs::path& checkpoint,
                                 const Descriptor& held);

// What two nodes must agree on once they have read a job.
Json fingerprint(const Job& job);

}  // namespace disttrain
