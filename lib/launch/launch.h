#pragma once

#include "launch/cores.h"
#include "train/job.h"

namespace disttrain {

// Fills in the workers and threads that the config leaves open, and plans for them.
void fit_to_machine(Job& job, const Cores& cores);

// Trains the job on this machine, from the newest checkpoint in its output if `resuming`. Returns
// the signal that stopped it early, or 0.
int launch(Job& job, bool resuming);

}  // namespace disttrain
