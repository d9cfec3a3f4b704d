#pragma once

#include <cstdint>
#include <span>

#include "core/random.h"

namespace disttrain::kernels {

// Zeroes a share `rate` of {samples.size(), width} values and scales up the rest. The mask depends
// on `random`, the sample's number and the column alone, so backward just draws it again.
void dropout(const float* x, std::span<const int64_t> samples, int64_t width, double rate,
             Random random, float* out);

}  // namespace disttrain::kernels
