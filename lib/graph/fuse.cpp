
#include "graph/graph.h"

namespace disttrain {
namespace {

// The node's `relu` flag, or null if its operation has none.
bool* relu_flag(Node& node) {
  return std::visit(
      [](auto& operation) -> bool* {
        if constexpr (requires { operation.relu; }) return &operation.relu;
        return nullptr;
      },
      node.operation);
}

bool is_plain_batch_norm(const Node& node) {
  const auto* norm = std::get_if<op::BatchNorm>(&node.operation);
  return norm != nullptr && !norm->relu && node.operands.size() == 1;
}

std::vector<Node> without(std::vector<Node> nodes, const std::vector<bool>& absorbed) {
  std::vector<Node> kept;
  std::vector<int> new_index(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (absorbed[index]) continue;
    for (int& operand : nodes[index].operands) operand = new_index[operand];
    new_index[index] = static_cast<int>(kept.size());
    kept.push_back(std::move(nodes[index]));
  }
  return kept;
}

}  // namespace

// A node absorbs an operand that nothing else reads, and keeps its own place in the order.
Graph fuse(Graph graph) {
  std::vector<Node>& nodes = graph.nodes;
  std::vector<int> readers(nodes.size());
  for (const Node& node : nodes) {
    for (const int operand : node.operands) ++readers[operand];
  }
  std::vector<bool> absorbed(nodes.size());
  for (Node& node : nodes) {
    if (std::holds_alternative<op::Relu>(node.operation)) {
      const int source = node.operands[0];
      if (readers[source] > 1 || relu_flag(nodes[source]) == nullptr) continue;
      *relu_flag(nodes[source]) = true;
      node = nodes[source];
      absorbed[source] = true;
    } else if (std::holds_alternative<op::Add>(node.operation)) {
      for (const int side : {0, 1}) {
        const int source = node.operands[side];
        if (readers[source] > 1 || !is_plain_batch_norm(nodes[source])) continue;
        const int residual = node.operands[1 - side];
        node = nodes[source];
        node.operands.push_back(residual);
        absorbed[source] = true;
        break;
      }
    }
  }
  nodes = without(std::move(nodes), absorbed);
  return graph;
}

}  // namespace disttrain
