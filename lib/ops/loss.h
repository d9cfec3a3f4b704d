#pragma once

#include <cstdint>
#include <span>

#include "graph/signature.h"

namespace disttrain {

// Sums over labelled rows. They add across batches and workers, so that means are exact.
struct Tally {
  double loss = 0;
  int64_t correct = 0;
  int64_t count = 0;

  constexpr Tally& operator+=(const Tally& other) {
    loss += other.loss;
    correct += other.correct;
    count += other.count;
    return *this;
  }
};

// What training asks of a loss. Scoring leaves it all out.
struct LossGradient {
  std::span<float> into{};  // receives the gradient of the summed loss, times `scale`
  float scale = 0;
  std::span<const float> row_weights{};  // none if all are 1
  float smoothing = 0;
};

// Squared error, or cross-entropy on logits, of {rows, signature.outputs} outputs.
Tally compute_loss(const Signature& signature, std::span<const float> outputs,
                   std::span<const float> labels, LossGradient wanted = {});

}  // namespace disttrain
