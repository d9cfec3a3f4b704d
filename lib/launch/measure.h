#pragma once

#include "launch/cores.h"
#include "plan/machine.h"

namespace disttrain {

// This machine, with the local link that `gloo` says. Speeds are measured once and kept in the
// user's cache, so that the same config gets the same plan, and so the same bits, every time.
Machine this_machine(const Cores& cores, bool gloo);

// Likewise a link between hosts, which is kept under `key`.
Link kept_link(const std::string& key, bool afresh, const std::function<Link()>& measure_anew);

// The least disturbed of several tries.
double best_seconds(int tries, const std::function<void()>& action);

double usable_memory_gb();

}  // namespace disttrain
