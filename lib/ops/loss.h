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

  Tally& operator+=(const Tally& other) {
    loss += other.loss;
    correct += other.correct;
    count += other.count;
    return *this;
  }
};

// Squared error, or cross-entropy on logits, of {rows, signature.outputs} outputs. Unless it is
// empty, `gradient` receives that of the summed loss times `weight`.
Tally compute_loss(const Signature& signature, std::span<const float> outputs,
                   std::span<const float> labels, std::span<float> gradient = {}, float weight = 0);

}  // namespace disttrain
