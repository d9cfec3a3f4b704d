#pragma once

#include <cstdint>
#include <span>

#include "comm/group.h"

namespace disttrain {

struct LowRankMatrix {
  int64_t rows;
  std::span<float> gradient;  // this worker's, {rows, columns}; then the approximate sum
  std::span<float> residual;
  std::span<float> factor;  // {columns, rank}
};

// One step of PowerSGD (Vogels et al.) with error feedback, in two allreduces for all the matrices.
void sum_low_rank(std::span<const LowRankMatrix> matrices, int64_t rank, Group& workers);

}  // namespace disttrain
