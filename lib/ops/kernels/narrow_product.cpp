#include "ops/kernels/narrow_product.h"

#include <algorithm>
#include <array>

#include "core/range.h"
#include "core/simd.h"
#include "ops/kernels/vector.h"

namespace disttrain::kernels {
namespace {

struct Block {
  Strided a;
  const float* b;
  float* c;
  int64_t columns;
  Range depth;
  bool adds;
};

// `height` rows by `count` vectors of c, summed in registers.
template <int height, int count, int lanes>
void tile(const Block& block, int64_t row, int64_t column) {
  std::array<std::array<Vector<lanes>, count>, height> sums{};
  const float* a =
      block.a.data + row * block.a.row_stride + block.depth.begin * block.a.column_stride;
  const float* b = block.b + block.depth.begin * block.columns + column;
  for (int64_t k = 0; k < block.depth.size(); ++k, a += block.a.column_stride, b += block.columns) {
    std::array<Vector<lanes>, count> right;
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; ++j) right[j] = Vector<lanes>::load(b + j * lanes);
#pragma GCC unroll 8
    for (int64_t i = 0; i < height; ++i) {
#pragma GCC unroll 4
      for (int64_t j = 0; j < count; ++j)
        sums[i][j].values += a[i * block.a.row_stride] * right[j].values;
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < height; ++i) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; ++j) {
      float* out = block.c + (row + i) * block.columns + column + j * lanes;
      (block.adds ? Vector<lanes>::load(out) + sums[i][j] : sums[i][j]).store(out);
    }
  }
}

// Does as many columns from `column` on as fit tiles of this width.
template <int height, int count, int lanes>
void strips(const Block& block, Range rows, int64_t& column) {
  constexpr int64_t width = int64_t{count} * lanes;
  for (; column + width <= block.columns; column += width) {
    int64_t row = rows.begin;
    for (; row + height <= rows.end; row += height) tile<height, count, lanes>(block, row, column);
    for (; row + 2 <= rows.end; row += 2) tile<2, count, lanes>(block, row, column);
    if (row < rows.end) tile<1, count, lanes>(block, row, column);
  }
}

}  // namespace

DISTTRAIN_VECTORIZED void narrow_product(Strided a, const float* b, float* c, int64_t rows,
                                         int64_t depth, int64_t columns, bool adds) {
  // So that operands stay in cache.
  constexpr int64_t block_rows = 144;
  constexpr int64_t block_depth = 128;
  if (depth == 0 && !adds) std::fill_n(c, rows * columns, 0);
  for (int64_t k = 0; k < depth; k += block_depth) {
    const Block block{a, b, c, columns, {k, std::min(depth, k + block_depth)}, adds || k > 0};
    for (int64_t row = 0; row < rows; row += block_rows) {
      const Range some{row, std::min(rows, row + block_rows)};
      int64_t column = 0;
      if (vector_lanes() == 16) {
        strips<6, 4, 16>(block, some, column);
        strips<8, 2, 16>(block, some, column);
        strips<8, 1, 16>(block, some, column);
      }
      strips<6, 2, 8>(block, some, column);
      strips<8, 1, 8>(block, some, column);
      strips<8, 1, 1>(block, some, column);
    }
  }
}

}  // namespace disttrain::kernels
