// Operations that are LibTorch's own.

#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/add.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/relu.h>
#include <ATen/ops/sigmoid.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/tanh.h>

#include "ops/tape.h"

namespace disttrain {

at::Tensor run(const op::Relu& /*operation*/, const NodeCall& call) {
  return at::relu(call.operands[0]);
}

at::Tensor run(const op::Add& /*operation*/, const NodeCall& call) {
  return at::add(call.operands[0], call.operands[1]);
}

at::Tensor run(const op::Multiply& /*operation*/, const NodeCall& call) {
  return at::mul(call.operands[0], call.operands[1]);
}

at::Tensor run(const op::Flatten& /*operation*/, const NodeCall& call) {
  return call.operands[0].flatten(1);
}

at::Tensor run(const op::Activation& operation, const NodeCall& call) {
  using enum op::Activation::Kind;
  const at::Tensor& x = call.operands[0];
  if (operation.kind == sigmoid) return at::sigmoid(x);
  if (operation.kind == tanh) return at::tanh(x);
  if (operation.kind == gelu) return at::gelu(x);
  return operation.kind == silu ? at::silu(x) : at::leaky_relu(x);
}

at::Tensor run(const op::Pool& operation, const NodeCall& call) {
  const auto [takes_max, kernel, stride, padding] = operation;
  return takes_max ? at::max_pool2d(call.operands[0], {kernel, kernel}, {stride, stride},
                                    {padding, padding})
                   : at::avg_pool2d(call.operands[0], {kernel, kernel}, {stride, stride},
                                    {padding, padding});
}

at::Tensor run(const op::AdaptivePool& /*operation*/, const NodeCall& call) {
  const Shape& shape = call.node.shape;
  if (shape.size() == 1) return call.operands[0].mean({2, 3});
  return at::adaptive_avg_pool2d(call.operands[0], {shape[1], shape[2]});
}

}  // namespace disttrain
