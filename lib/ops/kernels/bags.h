#pragma once

#include <span>

#include "core/row_copy.h"
#include "graph/signature.h"

namespace disttrain::kernels {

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
