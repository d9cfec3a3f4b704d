#pragma once

#include <ATen/cuda/CUDAEvent.h>

#include "gpu/device.h"

namespace disttrain::gpu {

// What `start` gives to `branch` follows all that `trunk` has so far. After the result is called,
// the trunk follows the branch. A recording keeps both ties.
inline Work fork(c10::cuda::CUDAStream trunk, c10::cuda::CUDAStream branch, const Work& start) {
  at::cuda::CUDAEvent reached;
  reached.record(trunk);
  reached.block(branch);
  start();
  auto done = std::make_shared<at::cuda::CUDAEvent>();
  done->record(branch);
  return [done, trunk] { done->block(trunk); };
}

}  // namespace disttrain::gpu
