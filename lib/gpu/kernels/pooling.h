#pragma once

#include "gpu/device.h"
#include "gpu/kernels/format.h"
#include "graph/graph.h"

// Pooling of channels-last images, as PyTorch defines it. LibTorch's own is several times slower,
// and its backward for padded averages is wrong in 2.10.
namespace disttrain::gpu {

using Choice = uint32_t;

struct Windows {
  op::Pool pool;
  int64_t images;
  int64_t channels;
  int height, width;
  int pooled_height, pooled_width;
  Format format;
  Choice* choices;  // for maxima that will be undone, each one's place in its window
};

void pool(const Device& device, Windows windows, const void* x, void* out);
void undo_pool(const Device& device, Windows windows, const void* gradient, void* x_gradient);

}  // namespace disttrain::gpu
