#pragma once

#include "plan/cost.h"
#include "train/job.h"

namespace disttrain {

// For a job on GPUs: where its updates happen, and why.
std::string describe_residence(const Job& job);

// The plan and its estimate, as `disttrain plan --json` and a run's plan.json have them.
Json describe_plan(const Job& job, const Estimate& estimate);

}  // namespace disttrain
