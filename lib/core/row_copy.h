#pragma once

#include <cstdint>

// Moves short rows between matrices: the traffic of embeddings and concatenation.
namespace disttrain {

// Row i begins at data + stride * (index ? index[i] : i).
template <class Float>
struct RowView {
  Float* data;
  int64_t stride;
  const int64_t* index = nullptr;

  Float* operator[](int64_t i) const { return data + stride * (index != nullptr ? index[i] : i); }
};

void copy_rows(RowView<const float> from, RowView<float> to, int64_t count, int64_t width);

// In order, so rows of `to` may repeat.
void add_rows(RowView<const float> from, RowView<float> to, int64_t count, int64_t width);

// copy_rows from a table too large for the cache.
void fetch_rows(RowView<const float> from, RowView<float> to, int64_t count, int64_t width);

}  // namespace disttrain
