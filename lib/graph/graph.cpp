#include "graph/graph.h"

namespace disttrain {
namespace {

// Its weights, biases and tables.
std::vector<int> parameters_of(const Operation& operation) {
  std::vector<int> found;
  std::visit(
      [&](const auto& each) {
        if constexpr (requires { each.tables; }) found = each.tables;
        if constexpr (requires { each.weight; }) found.push_back(each.weight);
        if constexpr (requires { each.bias; }) found.push_back(each.bias);
      },
      operation);
  std::erase(found, -1);
  return found;
}

}  // namespace

int64_t Graph::trained_size() const {
  int64_t total = 0;
  for (const Parameter& parameter : parameters)
    total += parameter.is_trained() ? parameter.size() : 0;
  return total;
}

int64_t Graph::widest_value() const {
  int64_t widest = 1;
  for (const Node& node : nodes) widest = std::max(widest, element_count(node.shape));
  return widest;
}

bool Graph::trains(const Operation& operation) const {
  return std::ranges::any_of(parameters_of(operation),
                             [&](int index) { return parameters[index].is_trained(); });
}

// Back from the output, as far as the layers that first give it its shape.
std::vector<int> Graph::head() const {
  std::vector<int> found;
  std::vector<bool> reached(nodes.size());
  reached.back() = true;
  for (size_t index = nodes.size(); index-- > 0;) {
    const Node& node = nodes[index];
    if (!reached[index] || node.shape[0] != signature.outputs) continue;
    for (const int parameter : parameters_of(node.operation)) {
      if (!parameters[parameter].is_table()) found.push_back(parameter);
    }
    if (std::holds_alternative<op::Linear>(node.operation) ||
        std::holds_alternative<op::Conv>(node.operation))
      continue;
    for (const int operand : node.operands) reached[operand] = true;
  }
  return found;
}

}  // namespace disttrain
