#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/mapping.h"
#include "engine/lookup.h"
#include "plan/plan.h"

namespace disttrain {

// A worker's working copy of the model: every dense parameter, and the table rows of the present
// batch. It speaks to holders in the messages that store/gradient_sum.h describes.
class Replica {
 public:
  Replica(const Graph& graph, const Plan& plan);

  // A step has one pass, or several whose gradients add up.
  void prepare(std::span<const Batch> passes);
  std::span<const ParameterView> begin_pass(int pass);
  void end_pass(int pass);

  std::span<const ParameterView> views() const { return views_; }

  // The dense parameters lie in one block, in this order; and so do their gradients.
  std::span<const int> order() const { return order_; }
  std::span<float> all_weights() { return weights_.as<float>(); }
  std::span<float> all_gradients() { return gradients_.as<float>(); }

  std::span<float> weights(Piece piece);
  std::span<float> gradients(Piece piece);
  std::span<const int64_t> rows(Piece piece) const;

  void write_request(Piece piece, Message& message);
  void read_weights(Piece piece, MessageReader& message);
  void write_gradient(Piece piece, Message& message);

  bool gradients_are_finite() const;

 private:
  struct Table {
    int input;
    Lookup lookup;
    std::vector<Range> passes{};  // their ids
  };

  std::span<float> dense_part(Piece piece, std::span<float> whole) const;

  const Graph& graph_;
  std::vector<int> order_;
  Mapping weights_;
  Mapping gradients_;
  std::vector<ParameterView> views_;
  std::vector<std::unique_ptr<Table>> tables_;  // by parameter; null for a dense one
  int64_t pass_count_ = 0;
  std::vector<int64_t> ids_;
  std::vector<float> earlier_passes_;
};

}  // namespace disttrain
