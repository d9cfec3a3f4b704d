#pragma once

#include <cuda_runtime_api.h>

#include "core/error.h"

namespace disttrain::gpu {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error("the GPU failed: {}", ::cudaGetErrorString(status));
}

}  // namespace disttrain::gpu
