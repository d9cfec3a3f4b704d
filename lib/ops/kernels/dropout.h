#pragma once

#include <cstdint>
#include <span>

#include "core/random.h"

namespace disttrain::kernels {

struct DropoutRate {
  constexpr explicit DropoutRate(double rate)
      : threshold(static_cast<uint32_t>(rate * 0x1p32)),
        scale(static_cast<float>(1 / (1 - rate))) {}

  // What value `i` of a sample is multiplied by.
  constexpr float factor(Random of_sample, int64_t i) const {
    const auto start = static_cast<uint32_t>(of_sample.bits());
    const auto step = static_cast<uint32_t>(of_sample.bits() >> 32) | 1;
    return mix32(start + step * static_cast<uint32_t>(i)) < threshold ? 0 : scale;
  }

  uint32_t threshold;
  float scale;
};

// Zeroes a share `rate` of {samples.size(), width} values and scales up the rest. The mask depends
// on `random`, the sample's number and the column alone, so backward just draws it again.
void dropout(const float* x, std::span<const int64_t> samples, int64_t width, double rate,
             Random random, float* out);

}  // namespace disttrain::kernels
