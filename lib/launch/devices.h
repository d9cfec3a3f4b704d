#pragma once

#include "launch/node.h"
#include "plan/machine.h"
#include "train/settings.h"

namespace disttrain {

// Turns `auto` into the CPU, which the run then keeps. Throws unless these nodes can train on the
// config's device, in its precision.
void choose_device(Document& config, const Settings& settings, std::span<const NodeInfo> nodes);

// The GPUs that a node's workers would take in turn; 0 for a job on CPUs.
int64_t gpus_of(const Settings& settings, const NodeInfo& node);

// The machine with the GPUs of these nodes, for a job that uses them.
Machine with_gpus(Machine machine, const Settings& settings, std::span<const NodeInfo> nodes);

}  // namespace disttrain
