#include "engine/compressor.h"

#include <algorithm>

#include "ops/low_rank.h"
#include "store/gradient_sum.h"

namespace disttrain {
namespace {

constexpr const char* factor_suffix = "powersgd_q";

std::string residual_suffix(int worker) { return fmt::format("residual.{}", worker); }

}  // namespace

Compressor::Compressor(const Graph& graph, const Plan& plan, Replica& replica, Group& workers,
                       Random seed)
    : graph_(graph),
      traffic_(plan.traffic),
      replica_(replica),
      workers_(workers),
      states_(graph.parameters.size()) {
  for (const int index : plan.replicated_dense(graph.parameters)) {
    if (traffic_.is_half() || traffic_.factorises(graph.parameters[index]))
      summed_.push_back(index);
  }
  for (int index = 0; index < std::ssize(states_); ++index) {
    const Parameter& parameter = graph.parameters[index];
    State& state = states_[index];
    if (traffic_.is_half() && parameter.is_trained_dense()) {
      state.halves.resize(parameter.size());
    } else if (sums(index)) {
      state.factor.resize(parameter.size() / parameter.shape[0] * traffic_.powersgd_rank);
      const Random random = seed["powersgd"][parameter.name];
      for (int64_t i = 0; i < std::ssize(state.factor); ++i) state.factor[i] = random[i].normal();
    } else {
      continue;
    }
    state.residual.resize(parameter.size());
  }
}

bool Compressor::sums(int parameter) const { return std::ranges::count(summed_, parameter) > 0; }

std::span<uint16_t> Compressor::halves(Piece piece) {
  const Rows rows = piece.rows(graph_.parameters[piece.parameter]);
  return std::span(states_[piece.parameter].halves).subspan(rows.first, rows.count);
}

void Compressor::round(Piece piece) {
  const Rows rows = piece.rows(graph_.parameters[piece.parameter]);
  round_with_feedback(traffic_.half_format(), replica_.gradients(piece).data(),
                      std::span(states_[piece.parameter].residual).subspan(rows.first, rows.count),
                      halves(piece).data());
}

void Compressor::write_gradient(Piece piece, Message& message) {
  if (states_[piece.parameter].halves.empty()) return replica_.write_gradient(piece, message);
  round(piece);
  message.add(halves(piece));
}

void Compressor::sum_replicated() {
  if (summed_.empty()) return;
  traffic_.is_half() ? sum_halves() : sum_factors();
}

// Each worker sums one slice in floats, and shares it rounded again. That error is fed back too.
void Compressor::sum_halves() {
  const int count = workers_.size();
  std::vector<Message> slices(count);
  for (int peer = 0; peer < count; ++peer) {
    for (const int index : summed_) write_gradient({index, peer, count}, slices[peer]);
  }
  std::vector<MessageReader> incoming = workers_.exchange(slices);
  Message sums;
  for (const int index : summed_) {
    const Piece own{index, workers_.rank(), count};
    sum_dense(incoming, traffic_.half_format(), replica_.gradients(own));
    write_gradient(own, sums);
  }
  incoming = workers_.allgather(sums);
  for (int peer = 0; peer < count; ++peer) {
    for (const int index : summed_) {
      sum_dense(std::span(&incoming[peer], 1), traffic_.half_format(),
                replica_.gradients({index, peer, count}));
    }
  }
}

void Compressor::sum_factors() {
  std::vector<LowRankMatrix> matrices;
  for (const int index : summed_) {
    matrices.push_back({graph_.parameters[index].shape[0], replica_.gradients({index}),
                        states_[index].residual, states_[index].factor});
  }
  sum_low_rank(matrices, traffic_.powersgd_rank, workers_);
}

TensorRows Compressor::whole(int parameter, const std::string& suffix,
                             std::vector<float>& values) const {
  const int64_t size = std::ssize(values);
  return {graph_.parameters[parameter].name + "/" + suffix,
          {size},
          1,
          {0, 1, size},
          {values.data(), 1}};
}

std::vector<TensorRows> Compressor::tensors() {
  std::vector<TensorRows> all;
  for (int index = 0; index < std::ssize(states_); ++index) {
    State& state = states_[index];
    if (!state.residual.empty())
      all.push_back(whole(index, residual_suffix(workers_.rank()), state.residual));
    if (!state.factor.empty() && workers_.rank() == 0) {
      all.push_back(
          whole(index, fmt::format("{}.{}", factor_suffix, traffic_.powersgd_rank), state.factor));
    }
  }
  return all;
}

void Compressor::restore(const RowSource& source) {
  for (int index = 0; index < std::ssize(states_); ++index) {
    State& state = states_[index];
    if (state.residual.empty()) continue;
    const TensorRows factor =
        whole(index, fmt::format("{}.{}", factor_suffix, traffic_.powersgd_rank), state.factor);
    if (!state.factor.empty()) source(-1, factor);
    std::vector<float> saved(state.residual.size());
    for (int worker = workers_.rank();; worker += workers_.size()) {
      const TensorRows residual = whole(index, residual_suffix(worker), saved);
      if (!source(-1, residual)) break;
      std::ranges::transform(state.residual, saved, state.residual.begin(), std::plus());
    }
  }
}

}  // namespace disttrain
