#include "plan/workload.h"

#include <algorithm>

namespace disttrain {

Computation::Computation(const Workload& workload) {
  const Graph& graph = workload.graph;

  const auto passes = static_cast<double>(workload.passes);
  std::vector<bool> has_backward;  // whether a parameter lies upstream of a node
  for (const Node& node : graph.nodes) {
    const size_t hop = node.hops;
    const auto rows = static_cast<double>(
        hop < workload.sampled_rows.size() ? workload.sampled_rows[hop] : workload.rows);
    const auto size = static_cast<double>(element_count(node.shape));
    const bool into_operands =
        std::ranges::any_of(node.operands, [&](int operand) { return has_backward[operand]; });
    has_backward.push_back(into_operands || graph.trains(node.operation));
    activation_floats += rows * size;
    floats_moved += rows * size * (has_backward.back() ? 5 : 1);

    const auto add_products = [&](int weight) {
      const Parameter& matrix = graph.parameters[weight];
      const int64_t fan_in = matrix.size() / matrix.shape[0];
      flops += 2 * rows * size * static_cast<double>(fan_in) * (into_operands ? 3 : 2);
    };
    if (const auto* linear = std::get_if<op::Linear>(&node.operation)) add_products(linear->weight);
    if (const auto* conv = std::get_if<op::Conv>(&node.operation)) add_products(conv->weight);
    if (const auto* norm = std::get_if<op::BatchNorm>(&node.operation);
        norm != nullptr && !graph.is_frozen(*norm)) {
      norm_rounds += 2 * passes;
      norm_bytes += passes * (32 * static_cast<double>(node.shape[0]) + 24);  // doubles, both ways
    }
    if (std::holds_alternative<op::Aggregate>(node.operation)) {
      const double times = into_operands ? 2 : 1;
      floats_moved += times * static_cast<double>(workload.edges) * size;
      if (!graph.signature.is_whole_graph()) continue;
      gather_rounds += times;
      gathered_bytes += times * rows * size * sizeof(float);
    }
  }
}

}  // namespace disttrain
