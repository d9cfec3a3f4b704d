#pragma once

#include "gpu/network.h"
#include "gpu/tensors.h"
#include "ops/tape.h"

// How each operation of the graph runs on a GPU. None waits for the device or reads its memory.
namespace disttrain::gpu {

struct Call : NodeCall {
  const Network& network;
  const Step& step;
  const Pass& pass;
  bool training;
  const OnGradient& on_gradient;

  const Device& device() const { return network.device; }

  // Of images, and of the operands of large products.
  at::ScalarType half_type() const {
    if (training && network.precision == Precision::bf16) return at::kBFloat16;
    return training && network.precision == Precision::fp16 ? at::kHalf : at::kFloat;
  }

  // These are null for parameter -1, and the gradient for one that is not trained.
  float* weights(int parameter) const {
    return parameter < 0 ? nullptr : network.views()[parameter].weights.data();
  }
  float* gradients(int parameter) const {
    return parameter < 0 || !trains(parameter) ? nullptr
                                               : network.views()[parameter].gradients.data();
  }
  at::Tensor tensor_at(const float* data, int parameter) const {
    return view_on(device(), data, graph.parameters[parameter].shape);
  }

  void finish_gradient(int parameter) const {
    if (on_gradient && gradients(parameter) != nullptr) on_gradient(parameter);
  }
};

Fused run(const op::Embedding& operation, const Call& call);
Fused run(const op::Linear& operation, const Call& call);
Fused run(const op::Bias& operation, const Call& call);
Fused run(const op::Dropout& operation, const Call& call);
Fused run(const op::Aggregate& operation, const Call& call);
Fused run(const op::Fold& operation, const Call& call);
Fused run(const op::Conv& operation, const Call& call);
Fused run(const op::BatchNorm& operation, const Call& call);

at::Tensor run(const op::Feed& operation, const Call& call);
at::Tensor run(const op::Concat& operation, const Call& call);
at::Tensor run(const op::Pool& operation, const Call& call);
at::Tensor run(const op::Flatten& operation, const Call& call);
at::Tensor run(const op::AdaptivePool& operation, const Call& call);
at::Tensor run(const op::Targets& operation, const Call& call);

}  // namespace disttrain::gpu
