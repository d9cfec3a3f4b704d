#pragma once

#include "ops/tensors.h"

namespace disttrain {

// A layer with no more weights than this is bound by memory and overhead, not by multiplications.
inline constexpr int64_t narrow_layer = 1 << 14;

// out = a b, for a layer with `layer_size` weights. Either operand may be a transposed view. Both
// are fp32 or both bf16; `out` is fp32.
at::Tensor multiply(const at::Tensor& a, const at::Tensor& b, int64_t layer_size, at::Tensor out);

}  // namespace disttrain
