#pragma once

#include "plan/plan.h"
#include "plan/workload.h"

namespace disttrain {

// Makes the plan resident if it has no servers or compression, and can fit `room` bytes a worker.
// It then also places what the strategy left open: replicated, or sharded as far as is needed.
void settle_on_gpus(const Workload& workload, double room, Plan& plan);

}  // namespace disttrain
