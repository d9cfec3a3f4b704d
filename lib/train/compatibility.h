#pragma once

#include "checkpoint/checkpoint.h"
#include "train/job.h"

namespace disttrain {

// Throws, naming the difference, unless the job can go on from the checkpoint.
void check_resumable(const Job& job, const Checkpoint& checkpoint);

}  // namespace disttrain
