#pragma once

#include "ops/executor.h"
#include "ops/tape.h"

// How each operation of the graph runs on the CPU.
namespace disttrain {

struct Call : NodeCall {
  const Pass& pass;
  Group& workers;
  Group& norm_workers;

  const ParameterView& view(int parameter) const { return pass.parameters[parameter]; }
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

Fused run(const op::Embedding& operation, const Call& call);
Fused run(const op::Linear& operation, const Call& call);
Fused run(const op::Bias& operation, const Call& call);
Fused run(const op::Concat& operation, const Call& call);
Fused run(const op::Dropout& operation, const Call& call);
Fused run(const op::Aggregate& operation, const Call& call);
Fused run(const op::Fold& operation, const Call& call);
Fused run(const op::Conv& operation, const Call& call);
Fused run(const op::BatchNorm& operation, const Call& call);

at::Tensor run(const op::Feed& operation, const Call& call);
at::Tensor run(const op::Targets& operation, const Call& call);

}  // namespace disttrain
