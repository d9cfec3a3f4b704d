#pragma once

#include "gpu/network.h"
#include "gpu/side_work.h"
#include "gpu/tensors.h"
#include "ops/tape.h"

// How each operation of the graph runs on a GPU. None waits for the device or reads its memory.
namespace disttrain::gpu {

// What the operations of one pass share.
struct PassState {
  const Network& network;
  const Step& step;
  const Pass& pass;
  bool training;
  const OnGradient& on_gradient;
  Format format;  // of images, and of the operands of large products
  Tensors filters;
  Tensors held;  // by node: a gradient that has gone round autograd
  SideWork side;
};

struct Call : NodeCall {
  PassState& state;
  const Network& network = state.network;
  const Step& step = state.step;
  const Pass& pass = state.pass;
  bool training = state.training;

  const Device& device() const { return network.device; }
  at::ScalarType half_type() const { return type_of(state.format); }
  int index() const { return static_cast<int>(&node - graph.nodes.data()); }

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
    if (state.on_gradient && gradients(parameter) != nullptr) state.on_gradient(parameter);
  }

  // Calls write(where the parameter's gradient goes) beside the rest of backward, if it has one.
  template <class Write>
  void set_gradient(int parameter, const Write& write) const {
    if (gradients(parameter) == nullptr) return;
    state.side.add([write, into = tensor_at(gradients(parameter), parameter)] { write(into); },
                   [self = *this, parameter] { self.finish_gradient(parameter); });
  }
};

Fused run(const op::Embedding& operation, const Call& call);
Fused run(const op::Linear& operation, const Call& call);
Fused run(const op::Bias& operation, const Call& call);
Fused run(const op::Dropout& operation, const Call& call);
Fused run(const op::Aggregate& operation, const Call& call);
Fused run(const op::Fold& operation, const Call& call);
Fused run(const op::Pool& operation, const Call& call);
Fused run(const op::Conv& operation, const Call& call);
Fused run(const op::BatchNorm& operation, const Call& call);

at::Tensor run(const op::Feed& operation, const Call& call);
at::Tensor run(const op::Concat& operation, const Call& call);
at::Tensor run(const op::Flatten& operation, const Call& call);
at::Tensor run(const op::AdaptivePool& operation, const Call& call);
at::Tensor run(const op::Targets& operation, const Call& call);

}  // namespace disttrain::gpu
