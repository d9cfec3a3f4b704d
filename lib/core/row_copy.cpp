#include "core/row_copy.h"

#include <array>
#include <cstring>

#include "core/simd.h"

namespace disttrain {
namespace {

// Rows are a few vectors long. Blocks of a fixed size spare each the set-up of a general loop.
template <bool add, int64_t size>
void move_block(const float* from, float* to) {
  std::array<float, size> values;
  std::memcpy(values.data(), from, sizeof values);
  if constexpr (add) {
    for (int64_t i = 0; i < size; ++i) values[i] += to[i];
  }
  std::memcpy(to, values.data(), sizeof values);
}

template <bool add>
void move_row(const float* from, float* to, int64_t width) {
  int64_t at = 0;
  for (; at + 16 <= width; at += 16) move_block<add, 16>(from + at, to + at);
  const auto tail = [&]<int64_t size> {
    if ((width & size) == 0) return;
    move_block<add, size>(from + at, to + at);
    at += size;
  };
  tail.template operator()<8>();
  tail.template operator()<4>();
  tail.template operator()<2>();
  tail.template operator()<1>();
}

}  // namespace

DISTTRAIN_VECTORIZED void copy_rows(RowView<const float> from, RowView<float> to, int64_t count,
                                    int64_t width) {
  for (int64_t i = 0; i < count; ++i) move_row<false>(from[i], to[i], width);
}

DISTTRAIN_VECTORIZED void add_rows(RowView<const float> from, RowView<float> to, int64_t count,
                                   int64_t width) {
  for (int64_t i = 0; i < count; ++i) move_row<true>(from[i], to[i], width);
}

DISTTRAIN_VECTORIZED void fetch_rows(RowView<const float> from, RowView<float> to, int64_t count,
                                     int64_t width) {
  constexpr int64_t ahead = 16;
  for (int64_t i = 0; i < count; ++i) {
    if (i + ahead < count) prefetch(from[i + ahead], width);
    move_row<false>(from[i], to[i], width);
  }
}

}  // namespace disttrain
