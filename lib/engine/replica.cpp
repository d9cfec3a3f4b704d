#include "engine/replica.h"

#include <algorithm>

#include "core/vectors.h"

namespace disttrain {

std::vector<int> replicated_dense(std::span<const Parameter> parameters, const Plan& plan) {
  std::vector<int> found;
  for (int index = static_cast<int>(parameters.size()) - 1; index >= 0; --index) {
    if (parameters[index].kind == Parameter::Kind::dense &&
        plan.placements[index].kind == Placement::Kind::replicated) {
      found.push_back(index);
    }
  }
  return found;
}

Replica::Replica(const Graph& graph, const Plan& plan)
    : graph_(graph), views_(graph.parameters.size()), tables_(graph.parameters.size()) {
  for (const Node& node : graph.nodes) {
    if (const auto* embedding = std::get_if<op::Embedding>(&node.operation)) {
      const int table = embedding->table;
      tables_[table] = std::make_unique<Table>(
          embedding->input,
          Lookup(graph.parameters[table].row_width(), plan.placements[table].parts));
    }
  }
  std::vector<int> order = replicated_dense(graph.parameters, plan);
  for (int index = 0; index < std::ssize(graph.parameters); ++index) {
    if (!tables_[index] && std::ranges::count(order, index) == 0) order.push_back(index);
  }
  constexpr int64_t alignment = 16;  // floats in a cache line
  int64_t total = 0;
  for (const int index : order) total += round_up(graph.parameters[index].size(), alignment);
  weights_ = Mapping::zeros(total * int64_t{sizeof(float)});
  gradients_ = Mapping::zeros(total * int64_t{sizeof(float)});
  int64_t offset = 0;
  for (const int index : order) {
    const Range range{offset, offset + graph.parameters[index].size()};
    views_[index] = {range.of(weights_.as<float>()), range.of(gradients_.as<float>())};
    offset = round_up(range.end, alignment);
  }
}

void Replica::prepare(const Batch& batch) {
  for (size_t index = 0; index < tables_.size(); ++index) {
    if (!tables_[index]) continue;
    tables_[index]->lookup.prepare(batch.inputs[tables_[index]->input].ids);
    views_[index] = tables_[index]->lookup.view();
  }
}

std::span<float> Replica::dense_part(Piece piece, std::span<float> whole) const {
  const Rows range = piece.rows(graph_.parameters[piece.parameter]);
  return whole.subspan(range.first, range.count);
}

std::span<float> Replica::weights(Piece piece) {
  const auto& table = tables_[piece.parameter];
  return table ? table->lookup.weights(piece.part)
               : dense_part(piece, views_[piece.parameter].weights);
}

std::span<float> Replica::gradients(Piece piece) {
  const auto& table = tables_[piece.parameter];
  return table ? table->lookup.gradients(piece.part)
               : dense_part(piece, views_[piece.parameter].gradients);
}

std::span<const int64_t> Replica::rows(Piece piece) const {
  return tables_[piece.parameter]->lookup.rows(piece.part);
}

void Replica::write_request(Piece piece, Message& message) {
  if (tables_[piece.parameter]) message.add(rows(piece));
}

void Replica::read_weights(Piece piece, MessageReader& message) {
  const std::span<float> target = weights(piece);
  std::ranges::copy(message.array<float>(std::ssize(target)), target.begin());
}

void Replica::write_gradient(Piece piece, Message& message) {
  write_request(piece, message);
  message.add(gradients(piece));
}

bool Replica::gradients_are_finite() const {
  return std::ranges::all_of(views_,
                             [](const ParameterView& view) { return all_finite(view.gradients); });
}

}  // namespace disttrain
