#pragma once

#include "train/sections.h"

namespace disttrain {

// The hosts that the config names, itself or through a resource file, with this one first. None if
// it names none.
std::vector<HostSettings> listed_hosts(const ClusterSettings& cluster);

}  // namespace disttrain
