#pragma once

#include <functional>
#include <vector>

#include "ops/executor.h"
#include "ops/kernels/channels.h"
#include "ops/tensors.h"

// How each operation of the graph runs. Parameters stay outside autograd: an operation's backward
// writes their gradients straight into the engine's buffers.
namespace disttrain {

// One node's turn in a pass.
struct Call {
  const Graph& graph;
  const Node& node;
  const Pass& pass;
  Group& workers;
  Group& norm_workers;
  std::span<const at::Tensor> operands;  // gone by the time of backward

  const ParameterView& view(int parameter) const { return pass.parameters[parameter]; }
  bool trains(int parameter) const { return graph.parameters[parameter].is_trained(); }
  at::Tensor weights(int parameter) const {
    return view_of(view(parameter).weights.data(), graph.parameters[parameter].shape);
  }
  at::Tensor gradients(int parameter) const {
    return view_of(view(parameter).gradients.data(), graph.parameters[parameter].shape);
  }
  void finish_gradient(int parameter) const {
    if (pass.on_gradient) pass.on_gradient(parameter);
  }

  // Rounds sums to the parameter's gradient, and finishes it, unless it is frozen.
  void set_gradient(int parameter, const double* sums) const {
    if (!trains(parameter)) return;
    for (float& gradient : view(parameter).gradients) gradient = static_cast<float>(*sums++);
    finish_gradient(parameter);
  }
};

using Tensors = std::vector<at::Tensor>;

// From the output's gradient, which is packed, to each operand's. Those not needed may be left out.
using Backward = std::function<Tensors(const at::Tensor& gradient)>;

// What a fused operation gives back: its output, and how to differentiate it.
struct Fused {
  at::Tensor output;
  Backward backward;
};

inline kernels::Extent extent_of(const at::Tensor& x) { return {x.numel() / x.size(1), x.size(1)}; }

Fused run(const op::Embedding& operation, const Call& call);
Fused run(const op::Linear& operation, const Call& call);
Fused run(const op::Bias& operation, const Call& call);
Fused run(const op::Concat& operation, const Call& call);
Fused run(const op::Dropout& operation, const Call& call);
Fused run(const op::Aggregate& operation, const Call& call);
Fused run(const op::Fold& operation, const Call& call);
Fused run(const op::Conv& operation, const Call& call);
Fused run(const op::BatchNorm& operation, const Call& call);

// These are LibTorch's own, and autograd differentiates them.
at::Tensor run(const op::Feed& operation, const Call& call);
at::Tensor run(const op::Relu& operation, const Call& call);
at::Tensor run(const op::Add& operation, const Call& call);
at::Tensor run(const op::Multiply& operation, const Call& call);
at::Tensor run(const op::Flatten& operation, const Call& call);
at::Tensor run(const op::Activation& operation, const Call& call);
at::Tensor run(const op::Pool& operation, const Call& call);
at::Tensor run(const op::AdaptivePool& operation, const Call& call);
at::Tensor run(const op::Targets& operation, const Call& call);

}  // namespace disttrain
