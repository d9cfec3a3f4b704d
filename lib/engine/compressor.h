#pragma once

#include <span>
#include <vector>

#include "checkpoint/checkpoint.h"
#include "comm/group.h"
#include "core/random.h"
#include "engine/replica.h"
#include "store/persistence.h"

namespace disttrain {

// Lossy ways to send dense gradients. What a step could not send stays in a residual on the worker,
// and is added to the next step's gradient.
class Compressor {
 public:
  Compressor(const Graph& graph, const Plan& plan, Replica& replica, Group& workers, Random seed);

  // Whether `sum_replicated` takes the place of the buckets for this parameter.
  bool sums(int parameter) const;

  // Collective. Leaves the same sums in every worker's gradients.
  void sum_replicated();

  // Replica::write_gradient, in 16 bits where that applies.
  void write_gradient(Piece piece, Message& message);

  std::vector<TensorRows> tensors();

  // On another number of workers, the saved residuals are dealt out, so that none is lost.
  void restore(const RowSource& source);

 private:
  struct State {
    std::vector<float> residual;
    std::vector<uint16_t> halves;
    std::vector<float> factor;  // PowerSGD's Q, {columns, rank}, which warms the next step up
  };

  void round(Piece piece);
  std::span<uint16_t> halves(Piece piece);
  void sum_halves();
  void sum_factors();
  TensorRows whole(int parameter, const std::string& suffix, std::vector<float>& values) const;

  const Graph& graph_;
  Traffic traffic_;
  Replica& replica_;
  Group& workers_;
  std::vector<State> states_;  // by parameter
  std::vector<int> summed_;
};

}  // namespace disttrain
