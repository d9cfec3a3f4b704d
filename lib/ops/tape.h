#pragma once

#include <ATen/core/grad_mode.h>

#include <functional>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "ops/tensors.h"

// Runs a graph's nodes in turn under autograd, on any device. Parameters stay outside it: an
// operation's backward writes their gradients straight into the engine's buffers.
namespace disttrain {

using Tensors = std::vector<at::Tensor>;

// One node's turn in a pass. Each device's own kind adds what its operations need.
struct NodeCall {
  const Graph& graph;
  const Node& node;
  std::span<const at::Tensor> operands;  // gone by the time of backward

  bool trains(int parameter) const { return graph.parameters[parameter].is_trained(); }
  // Which of a batch's hops the node's result lies after.
  int hop() const { return graph.signature.is_whole_graph() ? 0 : node.hops - 1; }
};

// From the output's gradient, which is packed, to each operand's. Those not needed may be left out.
using Backward = std::function<Tensors(const at::Tensor& gradient)>;

// What a fused operation gives back: its output, and how to differentiate it.
struct Fused {
  at::Tensor output;
  Backward backward;
};

// These are LibTorch's own on every device, and autograd differentiates them.
at::Tensor run(const op::Relu& operation, const NodeCall& call);
at::Tensor run(const op::Add& operation, const NodeCall& call);
at::Tensor run(const op::Multiply& operation, const NodeCall& call);
at::Tensor run(const op::Flatten& operation, const NodeCall& call);
at::Tensor run(const op::Activation& operation, const NodeCall& call);
at::Tensor run(const op::Pool& operation, const NodeCall& call);
at::Tensor run(const op::AdaptivePool& operation, const NodeCall& call);

class Tape {
 public:
  explicit Tape(Graph graph);

  const Graph& graph() const { return graph_; }

  // Calls run(operation, extend(NodeCall)) for each node. Returns the last one's value.
  template <class Extend>
  at::Tensor forward(bool training, const Extend& extend) const {
    const at::AutoGradMode records(training);
    Tensors values(graph_.nodes.size());
    Tensors operands;
    for (size_t index = 0; index < values.size(); ++index) {
      const Node& node = graph_.nodes[index];
      operands.clear();
      for (const int operand : node.operands) operands.push_back(values[operand]);
      const auto call = extend(NodeCall{graph_, node, operands});
      const auto evaluate = [&](const auto& operation) {
        if constexpr (std::is_same_v<decltype(run(operation, call)), at::Tensor>) {
          return packed(run(operation, call));
        } else {
          Fused fused = [&] {
            const WithoutAutograd plain;
            return run(operation, call);
          }();
          return training ? record(std::move(fused), operands, trains_[index]) : fused.output;
        }
      };
      values[index] = std::visit(evaluate, node.operation);
      for (const int operand : node.operands) {
        if (last_reader_[operand] == index) values[operand].reset();
      }
    }
    return values.back();
  }

 private:
  at::Tensor record(Fused fused, Tensors& operands, bool trains) const;

  Graph graph_;
  std::vector<size_t> last_reader_;
  std::vector<bool> trains_;  // by node
  at::Tensor constant_;
  at::Tensor anchor_;
};

}  // namespace disttrain
