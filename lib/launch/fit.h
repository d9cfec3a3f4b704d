#pragma once

#include "plan/cost.h"
#include "train/job.h"

namespace disttrain {

// Fills in the workers and threads that the config leaves open, and completes the plan for them.
// On the cluster shape that `resumed` was saved from, its placements stand, and so do the bits.
Estimate fit(Job& job, const Machine& machine, const Checkpoint* resumed = nullptr);

// Throws, with the figures, if the job cannot fit the machine's memory.
void check_memory(const Job& job, const Estimate& estimate, const Machine& machine);

// The plan and its estimate, as `disttrain plan --json` and a run's plan.json have them.
Json describe_plan(const Job& job, const Estimate& estimate);

}  // namespace disttrain
