#pragma once

#include "ops/kernels/fields.h"
#include "ops/tape.h"

namespace disttrain {

// A fold, from a device's kernels. They take the arguments of kernels::fold_fields and its inverse.
template <class Fold, class Unfold>
Fused fold(const op::Fold& operation, const NodeCall& call, const Fold& fold_fields,
           const Unfold& unfold_fields) {
  const at::Tensor& x = call.operands[0];
  const int64_t width = call.node.shape[0];
  const kernels::Fields extent{x.size(0), x.size(1) / width, width};
  const at::Tensor sums = tensor_like(x, {extent.rows, width});
  const at::Tensor output = operation.pairs ? tensor_like(sums) : sums;
  fold_fields(extent, data_of(x), data_of(sums), operation.pairs ? data_of(output) : nullptr);
  return {output, [=](const at::Tensor& gradient) {
            const at::Tensor x_gradient = tensor_like(x);
            unfold_fields(extent, data_of(gradient), operation.pairs ? data_of(x) : nullptr,
                          data_of(sums), data_of(x_gradient));
            return Tensors{x_gradient};
          }};
}

}  // namespace disttrain
