#include "engine/replica.h"

#include <algorithm>
#include <array>

#include "core/vectors.h"

namespace disttrain {

Replica::Replica(const Graph& graph, const Plan& plan)
    : graph_(graph), views_(graph.parameters.size()), tables_(graph.parameters.size()) {
  for (size_t index = 0; index < tables_.size(); ++index) {
    const Parameter& table = graph.parameters[index];
    if (table.is_table())
      tables_[index] =
          std::make_unique<Table>(table.input, Lookup(table, plan.placements[index].parts));
  }

  // Gradients that go in buckets come first, in the order of backward, so that buckets have no
  // gaps. Then come the other trained ones, the frozen ones and the buffers.
  const auto rank_of = [&](int index) {
    const Parameter& parameter = graph.parameters[index];
    if (!parameter.is_trained()) return parameter.kind == Parameter::Kind::buffer ? 3 : 2;
    const bool is_replicated = plan.placements[index].kind == Placement::Kind::replicated;
    return is_replicated && !plan.traffic.factorises(parameter) ? 0 : 1;
  };
  for (int index = static_cast<int>(tables_.size()) - 1; index >= 0; --index) {
    if (!tables_[index]) order_.push_back(index);
  }
  std::ranges::stable_sort(order_, {}, rank_of);
  constexpr int64_t alignment = 16;  // floats in a cache line
  int64_t total = 0;
  for (const int index : order_) total += round_up(graph.parameters[index].size(), alignment);
  weights_ = Mapping::zeros(total * int64_t{sizeof(float)});
  gradients_ = Mapping::zeros(total * int64_t{sizeof(float)});
  int64_t offset = 0;
  for (const int index : order_) {
    const Range range{offset, offset + graph.parameters[index].size()};
    views_[index] = {range.of(weights_.as<float>()), range.of(gradients_.as<float>())};
    offset = round_up(range.end, alignment);
  }
}

void Replica::prepare(std::span<const Batch> passes) {
  pass_count_ = std::ssize(passes);
  for (const auto& table : tables_) {
    if (!table) continue;
    ids_.clear();
    table->passes.clear();
    for (const Batch& batch : passes) {
      const std::vector<int64_t>& own = batch.inputs[table->input].ids;
      table->passes.push_back({std::ssize(ids_), std::ssize(ids_) + std::ssize(own)});
      if (pass_count_ > 1) ids_.insert(ids_.end(), own.begin(), own.end());
    }
    table->lookup.prepare(pass_count_ > 1 ? ids_ : passes[0].inputs[table->input].ids);
  }
}

std::span<const ParameterView> Replica::begin_pass(int pass) {
  for (size_t index = 0; index < tables_.size(); ++index) {
    if (!tables_[index]) continue;
    views_[index] = tables_[index]->lookup.view();
    views_[index].slots = tables_[index]->passes[pass].of(views_[index].slots);
  }
  return views_;
}

// A pass overwrites dense gradients, so the earlier passes' sum is kept aside.
void Replica::end_pass(int pass) {
  if (pass_count_ == 1) return;
  const std::span<float> latest = gradients_.as<float>();
  if (pass == 0) return earlier_passes_.assign(latest.begin(), latest.end());
  const std::array<const float*, 2> parts{earlier_passes_.data(), latest.data()};
  sum_in_order(parts, pass + 1 == pass_count_ ? latest : earlier_passes_);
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
