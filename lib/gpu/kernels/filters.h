#pragma once

#include "gpu/device.h"
#include "gpu/kernels/format.h"

namespace disttrain::gpu {

// Convolutions' weights are cut into these, so that one launch covers them all.
struct FilterChunk {
  static constexpr int64_t size = 256;

  const float* weights;  // {outputs, channels, taps}
  int64_t outputs;
  int64_t channels;
  int64_t taps;
  int64_t begin;
};

// Copies them end to end, with their channels last, as cuDNN wants them.
void repack_filters(const Device& device, std::span<const FilterChunk> chunks, Format format,
                    void* out);

}  // namespace disttrain::gpu
