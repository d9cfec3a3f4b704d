// Dense layers and convolutions.

#include <ATen/Parallel.h>

#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/mkldnn_convolution.h>
#include <ATen/ops/mm.h>

#include "ops/kernels/narrow_product.h"
#include "ops/operations.h"

namespace disttrain {
namespace {

// out = a b, for a layer with this many weights.
at::Tensor multiply(const at::Tensor& a, const at::Tensor& b, int64_t layer_size, at::Tensor out) {
  constexpr int64_t narrow = 1 << 14;
  if (layer_size > narrow || at::get_num_threads() > 1 || !kernels::has_narrow_product())
    return at::mm_out(out, a, b);
  kernels::narrow_product({data_of(a), a.stride(0), a.stride(1)}, data_of(b.contiguous()),
                          data_of(out), a.size(0), a.size(1), b.size(1));
  return out;
}

void add_bias(const Call& call, int bias, bool relu, const at::Tensor& x, const at::Tensor& out) {
  if (bias < 0 && !relu) return;
  kernels::affine(extent_of(x), data_of(x),
                  {.shift = bias < 0 ? nullptr : call.view(bias).weights.data(), .relu = relu},
                  data_of(out));
}

// Sets the bias's gradient, and returns the gradient from before the bias and ReLU.
at::Tensor undo_bias(const Call& call, int bias, const at::Tensor& relu_output,
                     const at::Tensor& gradient) {
  const bool relu = relu_output.defined();
  if (bias < 0 && !relu) return gradient;
  at::Tensor before = relu ? make_tensor(gradient.sizes()) : gradient;
  const std::vector<double> sums = kernels::gradient_sums(
      extent_of(gradient), data_of(gradient),
      {.relu_output = relu ? data_of(relu_output) : nullptr, .masked = data_of(before)});
  if (bias >= 0) call.set_gradient(bias, sums.data());
  return before;
}

}  // namespace

Fused run(const op::Linear& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const at::Tensor weights = call.weights(operation.weight);
  const int64_t size = weights.numel();
  const at::Tensor output =
      multiply(x, weights.t(), size, make_tensor({x.size(0), weights.size(0)}));
  add_bias(call, operation.bias, operation.relu, output, output);
  return {output, [=, kept = operation.relu ? output : at::Tensor()](const at::Tensor& after) {
            const at::Tensor gradient = undo_bias(call, operation.bias, kept, after);
            if (call.trains(operation.weight)) {
              multiply(gradient.t(), x, size, call.gradients(operation.weight));
              call.finish_gradient(operation.weight);
            }
            if (!x.requires_grad()) return Tensors{};
            return Tensors{multiply(gradient, weights, size, make_tensor(x.sizes()))};
          }};
}

Fused run(const op::Bias& operation, const Call& call) {
  const at::Tensor output = make_tensor(call.operands[0].sizes());
  add_bias(call, operation.bias, operation.relu, call.operands[0], output);
  return {output, [=, kept = operation.relu ? output : at::Tensor()](const at::Tensor& after) {
            return Tensors{undo_bias(call, operation.bias, kept, after)};
          }};
}

Fused run(const op::Conv& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const at::Tensor weights =
      call.weights(operation.weight).to(at::kFloat, false, false, at::MemoryFormat::ChannelsLast);
  const std::array stride{operation.stride, operation.stride};
  const std::array padding = operation.padding;
  const bool trains = call.trains(operation.weight);
  // LibTorch would choose a kernel by the size of the share and the threads, and so change last
  // bits.
  const Shape& shape = call.node.shape;
  return {x.size(0) == 0 ? make_tensor({0, shape[0], shape[1], shape[2]})
                         : packed(at::mkldnn_convolution(x, weights, {}, padding, stride, {1, 1},
                                                         operation.groups)),
          [=](const at::Tensor& gradient) {
            const auto [x_gradient, weight_gradient, none] = at::convolution_backward(
                gradient, x, weights, std::nullopt, stride, padding, {1, 1}, false, {0, 0},
                operation.groups, {x.requires_grad(), trains, false});
            if (!trains) return Tensors{x_gradient};
            call.gradients(operation.weight).copy_(weight_gradient);
            call.finish_gradient(operation.weight);
            return Tensors{x_gradient};
          }};
}

}  // namespace disttrain
