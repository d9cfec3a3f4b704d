#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace disttrain::gpu {

// The CUDA devices that this process can see.
struct Gpus {
  int64_t count = 0;
  double memory_gb = 0;  // of the smallest
  std::string name{};    // of the first; or else why there is none
};

Gpus find_gpus();

// From the ids of the GPUs that each worker sees, which of its own each takes: the least used so
// far. Hosts are no guide, since containers hide that they share one.
std::vector<int> deal_gpus(const std::vector<std::vector<std::string>>& visible);

}  // namespace disttrain::gpu
