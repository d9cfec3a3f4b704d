#pragma once

#include "ops/tensors.h"

namespace disttrain {

// out = a b, for a layer with `layer_size` weights. Either operand may be a transposed view.
at::Tensor multiply(const at::Tensor& a, const at::Tensor& b, int64_t layer_size, at::Tensor out);

}  // namespace disttrain
