#include "ops/kernels/narrow_product.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/range.h"
#include "core/simd.h"

namespace disttrain::kernels {
namespace {

template <int lanes>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias in a template.
  typedef float Type __attribute__((vector_size(lanes * sizeof(float))));
  Type values;
};

struct Block {
  Strided a;
  const float* b;
  float* c;
  int64_t columns;
  Range depth;  // a later part of the depth adds to c
};

// `height` rows by `count` vectors of c, summed in registers.
template <int height, int count, int lanes>
void tile(const Block& block, int64_t row, int64_t column) {
  std::array<std::array<Vector<lanes>, count>, height> sums{};
  const float* a =
      block.a.data + row * block.a.row_stride + block.depth.begin * block.a.column_stride;
  const float* b = block.b + block.depth.begin * block.columns + column;
  for (int64_t k = 0; k < block.depth.size(); ++k, a += block.a.column_stride, b += block.columns) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; ++j) {
      Vector<lanes> right;
      std::memcpy(&right, b + j * lanes, sizeof right);
#pragma GCC unroll 8
      for (int64_t i = 0; i < height; ++i)
        sums[i][j].values += a[i * block.a.row_stride] * right.values;
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < height; ++i) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < count; ++j) {
      float* out = block.c + (row + i) * block.columns + column + j * lanes;
      Vector<lanes> total{};
      if (block.depth.begin > 0) std::memcpy(&total, out, sizeof total);
      total.values += sums[i][j].values;
      std::memcpy(out, &total, sizeof total);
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
    for (; row < rows.end; ++row) tile<1, count, lanes>(block, row, column);
  }
}

}  // namespace

bool has_narrow_product() {
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
  return __builtin_cpu_supports("x86-64-v4") != 0;
#else
  return false;
#endif
}

DISTTRAIN_VECTORIZED void narrow_product(Strided a, const float* b, float* c, int64_t rows,
                                         int64_t depth, int64_t columns) {
  constexpr int64_t block_size = 128;  // of rows and of depth, so that operands stay in cache
  if (depth == 0) std::fill_n(c, rows * columns, 0);
  for (int64_t k = 0; k < depth; k += block_size) {
    const Block block{a, b, c, columns, {k, std::min(depth, k + block_size)}};
    for (int64_t row = 0; row < rows; row += block_size) {
      const Range some{row, std::min(rows, row + block_size)};
      int64_t column = 0;
      strips<4, 4, 16>(block, some, column);
      strips<8, 2, 16>(block, some, column);
      strips<8, 1, 16>(block, some, column);
      strips<8, 1, 8>(block, some, column);
      strips<8, 1, 1>(block, some, column);
    }
  }
}

}  // namespace disttrain::kernels
