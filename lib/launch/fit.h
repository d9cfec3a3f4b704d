#pragma once

#include "plan/cost.h"
#include "train/job.h"

namespace disttrain {

struct HostLoad {
  int64_t workers = 0;
  double memory = 0;     // that its ranks need
  double memory_gb = 0;  // that it has
};

// Fills in the workers and threads that the config leaves open, and completes the plan for them.
// On the cluster shape that `resumed` was saved from, its placements stand, and so do the bits.
Estimate fit(Job& job, const Machine& machine, const Checkpoint* resumed = nullptr);

// Throws, with the figures, if the job cannot fit the machine's memory.
void check_memory(const Estimate& estimate, const HostLoad& load);

}  // namespace disttrain
