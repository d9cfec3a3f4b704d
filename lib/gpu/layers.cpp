// Operations with dense parameters.

#include <ATen/ops/convolution.h>
#include <ATen/ops/convolution_backward.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/threshold_backward.h>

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
  at::Tensor before =
      relu_output.defined() ? packed(at::threshold_backward(gradient, relu_output, 0)) : gradient;
  call.set_gradient(bias, [&device = call.device(), before](const at::Tensor& into) {
    sum_rows(device, layout_of(before), address_of(before), data_of(into));
  });
  return before;
}

// Autograd would add an operand's gradients in a pass of its own. Batch norm can add one as it
// reads, so a reader whose backward comes before another's leaves its gradient there.
at::Tensor hand_back(const Call& call, int place, at::Tensor gradient) {
  const int operand = call.node.operands[place];
  const auto reads_it = [&](const Node& node) {
    return std::ranges::count(node.operands, operand) > 0;
  };
  at::Tensor& held = call.state.held[operand];
  if (!gradient.defined() || held.defined() ||
      !std::holds_alternative<op::BatchNorm>(call.graph.nodes[operand].operation) ||
      std::ranges::none_of(Range{operand, call.index()}.of(std::span(call.graph.nodes)), reads_it))
    return gradient;
  held = packed(gradient);
  return {};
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
            call.set_gradient(operation.weight, [=](at::Tensor into) {
              type == at::kFloat ? at::mm_out(into, gradient.t(), x)
                                 : into.copy_(at::mm(gradient.t(), x));
            });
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
  const at::Tensor& weights = call.state.filters[operation.weight];
  const std::array strides{operation.stride, operation.stride};
  const auto backward = [=](const at::Tensor& gradient, bool of_x) {
    return at::convolution_backward(gradient, x, weights, std::nullopt, strides, operation.padding,
                                    {1, 1}, false, {0, 0}, operation.groups, {of_x, !of_x, false});
  };
  return {packed(at::convolution(x, weights, std::nullopt, strides, operation.padding, {1, 1},
                                 false, {0, 0}, operation.groups)),
          [=, passes_back = x.requires_grad()](const at::Tensor& gradient) {
            call.set_gradient(operation.weight, [=](const at::Tensor& into) {
              into.copy_(std::get<1>(backward(gradient, false)));
            });
            if (!passes_back) return Tensors{};
            return Tensors{hand_back(call, 0, std::get<0>(backward(gradient, true)))};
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
            const at::Tensor other = std::exchange(call.state.held[call.index()], {});
            const at::Tensor masked =
                relu_output.defined() || other.defined() ? tensor_like(x) : at::Tensor();
            const at::Tensor x_gradient = tensor_like(x);
            undo_norm(call.device(), layout_of(x),
                      {address_of(after), address_of(other), address_of(relu_output),
                       address_of(masked), address_of(x), gate},
                      norm, across_workers(call), address_of(x_gradient));
            call.finish_gradient(operation.bias);
            call.finish_gradient(operation.weight);
            if (!has_residual) return Tensors{x_gradient};
            return Tensors{x_gradient, hand_back(call, 1, masked.defined() ? masked : after)};
          }};
}

}  // namespace disttrain::gpu
