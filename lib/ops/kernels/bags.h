#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/portable.h"
#include "core/row_copy.h"
#include "graph/signature.h"

namespace disttrain::kernels {

DISTTRAIN_PORTABLE inline float member_weight(Pooling pooling, int64_t members) {
  const auto count = static_cast<float>(std::max<int64_t>(members, 1));
  return pooling == Pooling::sum ? 1 : 1 / (pooling == Pooling::mean ? count : std::sqrt(count));
}

// Bag i is rows offsets[i] to offsets[i + 1] of some members. An empty bag pools to zeros.
struct Bags {
  std::span<const int64_t> offsets;
  Pooling pooling;
  int64_t width;
};

void pool_bags(Bags bags, RowView<const float> members, RowView<float> pooled);

// Adds each bag's gradient to those of its members.
void spread_bags(Bags bags, RowView<const float> pooled, RowView<float> members);

}  // namespace disttrain::kernels
