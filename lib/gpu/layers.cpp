// Operations with dense parameters.

#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/mm.h>

#include "gpu/kernels/channels.h"
#include "gpu/operations.h"
#include "ops/product.h"

namespace disttrain::gpu {
namespace {

Layout layout_of(const at::Tensor& x) { return {extent_of(x), format_of(x)}; }

void add_bias(const Call& call, int bias, bool relu, const at::Tensor& x, const at::Tensor& out) {
  if (bias < 0 && !relu) return;
  affine(call.device(), layout_of(x), address_of(x), {.shift = call.weights(bias), .relu = relu},
         address_of(out));
}

// Sets the bias's gradient, and returns the gradient from before the bias and ReLU.
at::Tensor take_bias_off(const Call& call, int bias, const at::Tensor& relu_output,
                         const at::Tensor& gradient) {
  if (call.gradients(bias) == nullptr && !relu_output.defined()) return gradient;
  at::Tensor before = relu_output.defined() ? tensor_like(gradient) : gradient;
  undo_bias(call.device(), layout_of(gradient),
            {address_of(gradient), address_of(relu_output), address_of(before)},
            call.gradients(bias));
  call.finish_gradient(bias);
  return before;
}

SumAcross across_workers(const Call& call) {
  Link& link = call.network.norm_link();
  return link.workers.size() == 1 ? SumAcross() : std::bind_front(&Link::sum, &link);
}

}  // namespace

Fused run(const op::Linear& operation, const Call& call) {
  const bool is_wide = call.graph.parameters[operation.weight].size() > narrow_layer;
  const at::ScalarType type = is_wide ? call.half_type() : at::kFloat;
  const at::Tensor x = as_type(call.operands[0], type);
  const at::Tensor weights =
      as_type(call.tensor_at(call.weights(operation.weight), operation.weight), type);
  const bool passes_back = call.operands[0].requires_grad();
  const at::Tensor output = as_type(at::mm(x, weights.t()), at::kFloat);
  add_bias(call, operation.bias, operation.relu, output, output);
  return {output, [=, kept = operation.relu ? output : at::Tensor()](const at::Tensor& after) {
            const at::Tensor gradient =
                as_type(take_bias_off(call, operation.bias, kept, after), type);
            if (call.trains(operation.weight)) {
              at::Tensor into = call.tensor_at(call.gradients(operation.weight), operation.weight);
              type == at::kFloat ? at::mm_out(into, gradient.t(), x)
                                 : into.copy_(at::mm(gradient.t(), x));
              call.finish_gradient(operation.weight);
            }
            if (!passes_back) return Tensors{};
            return Tensors{as_type(at::mm(gradient, weights), at::kFloat)};
          }};
}

Fused run(const op::Bias& operation, const Call& call) {
  const at::Tensor output = tensor_like(call.operands[0]);
  add_bias(call, operation.bias, operation.relu, call.operands[0], output);
  return {output, [=, kept = operation.relu ? output : at::Tensor()](const at::Tensor& after) {
            return Tensors{take_bias_off(call, operation.bias, kept, after)};
          }};
}

Fused run(const op::Conv& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const at::Tensor weights = call.tensor_at(call.weights(operation.weight), operation.weight)
                                 .to(x.scalar_type(), false, false, at::MemoryFormat::ChannelsLast);
  const std::array strides{operation.stride, operation.stride};
  const std::array wanted{x.requires_grad(), call.trains(operation.weight), false};
  return {
      packed(at::convolution(x, weights, std::nullopt, strides, operation.padding, {1, 1}, false,
                             {0, 0}, operation.groups)),
      [=](const at::Tensor& gradient) {
        const auto [x_gradient, weight_gradient, none] =
            at::convolution_backward(gradient, x, weights, std::nullopt, strides, operation.padding,
                                     {1, 1}, false, {0, 0}, operation.groups, wanted);
        if (wanted[1]) {
          call.tensor_at(call.gradients(operation.weight), operation.weight).copy_(weight_gradient);
          call.finish_gradient(operation.weight);
        }
        return Tensors{x_gradient};
      }};
}

Fused run(const op::BatchNorm& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const bool has_residual = call.operands.size() > 1;
  const DeviceArray<float> block(call.device(), kernels::NormTerms::planes * x.size(1));
  const Norm norm{.weight = call.weights(operation.weight),
                  .bias = call.weights(operation.bias),
                  .running_mean = call.weights(operation.running_mean),
                  .running_var = call.weights(operation.running_var),
                  .weight_gradient = call.gradients(operation.weight),
                  .bias_gradient = call.gradients(operation.bias),
                  .eps = operation.eps,
                  .observes = call.training && !call.graph.is_frozen(operation),
                  .terms = {block.data(), x.size(1)}};
  prepare_norm(call.device(), layout_of(x), address_of(x), norm, across_workers(call));
  const at::Tensor output = tensor_like(x);
  affine(call.device(), layout_of(x), address_of(x),
         {norm.terms.scale, norm.terms.shift, has_residual ? address_of(call.operands[1]) : nullptr,
          operation.relu},
         address_of(output));

  const at::Tensor relu_output = operation.relu && has_residual ? output : at::Tensor();
  const kernels::Gate gate = operation.relu && !has_residual
                                 ? kernels::Gate{norm.terms.scale, norm.terms.shift}
                                 : kernels::Gate{};
  return {output, [=, owner_of_terms = block](const at::Tensor& after) {
            const at::Tensor gradient = relu_output.defined() ? tensor_like(x) : after;
            const at::Tensor x_gradient = tensor_like(x);
            undo_norm(call.device(), layout_of(x),
                      {address_of(after), address_of(relu_output), address_of(gradient),
                       address_of(x), gate},
                      norm, across_workers(call), address_of(x_gradient));
            call.finish_gradient(operation.bias);
            call.finish_gradient(operation.weight);
            return has_residual ? Tensors{x_gradient, gradient} : Tensors{x_gradient};
          }};
}

}  // namespace disttrain::gpu
