#pragma once

#include <cstdint>
#include <string>

namespace disttrain::gpu {

// The CUDA devices that this process can see.
struct Gpus {
  int64_t count = 0;
  double memory_gb = 0;  // of the smallest
  std::string name{};    // of the first; or else why there is none
};

Gpus find_gpus();

}  // namespace disttrain::gpu
