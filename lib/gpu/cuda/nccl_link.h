#pragma once

#include <c10/cuda/CUDAStream.h>

#include "gpu/link.h"

namespace disttrain::gpu {

// Collective. Each worker has a GPU of its own, and computes on `stream`.
std::unique_ptr<Link> link_by_nccl(c10::cuda::CUDAStream stream, Group& workers,
                                   bool is_on_one_host);

}  // namespace disttrain::gpu
