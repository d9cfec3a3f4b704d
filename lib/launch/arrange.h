#pragma once

#include "launch/crew.h"
#include "launch/duty.h"
#include "plan/cost.h"
#include "train/job.h"

namespace disttrain {

struct Arrangement {
  std::vector<Duty> duties;        // one for each member of the crew
  std::optional<int64_t> threads;  // of every worker; or else each node's own choice
  Estimate estimate;
};

// The hardware of a crew, as the cost model sees it.
Machine machine_of(Crew& crew, const Settings& settings);

// Gives each node its ranks, and the job its plan. `given` are the user's own cluster settings.
Arrangement arrange(Job& job, Crew& crew, const ClusterSettings& given, const Checkpoint* resumed);

}  // namespace disttrain
