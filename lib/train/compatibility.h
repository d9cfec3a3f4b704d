#pragma once

#include "checkpoint/checkpoint.h"
#include "train/job.h"

namespace disttrain {

// Whether the checkpoint's optimizer state means the same to this optimizer.
bool has_same_state(const Settings& settings, const Checkpoint& checkpoint);

// Throws, naming the difference, unless the job can go on from the checkpoint.
void check_resumable(const Job& job, const Checkpoint& checkpoint);

}  // namespace disttrain
