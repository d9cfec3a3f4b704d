// Dense layers and biases.

#include "ops/operations.h"
#include "ops/product.h"

namespace disttrain {
namespace {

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
  const int64_t size = call.graph.parameters[operation.weight].size();
  const at::ScalarType type = call.pass.in_bf16 && size > narrow_layer ? at::kBFloat16 : at::kFloat;
  const at::Tensor x = as_type(call.operands[0], type);
  const at::Tensor weights = as_type(call.weights(operation.weight), type);
  const bool passes_back = call.operands[0].requires_grad();
  const at::Tensor output =
      multiply(x, weights.t(), size, make_tensor({x.size(0), weights.size(0)}));
  add_bias(call, operation.bias, operation.relu, output, output);
  return {output, [=, kept = operation.relu ? output : at::Tensor()](const at::Tensor& after) {
            const at::Tensor gradient = as_type(undo_bias(call, operation.bias, kept, after), type);
            if (call.trains(operation.weight)) {
              multiply(gradient.t(), x, size, call.gradients(operation.weight));
              call.finish_gradient(operation.weight);
            }
            if (!passes_back) return Tensors{};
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

}  // namespace disttrain
