#pragma once

#include <cstdint>

// Matrix products whose right side fits the cache. A BLAS packs its operands before it multiplies,
// which for these costs as much as the product. Each row's result does not depend on the other
// rows.
namespace disttrain::kernels {

struct Strided {
  const float* data;
  int64_t row_stride;
  int64_t column_stride;
};

// c {rows, columns} = a {rows, depth} times b {depth, columns}; or with `adds`, c plus that.
void narrow_product(Strided a, const float* b, float* c, int64_t rows, int64_t depth,
                    int64_t columns, bool adds = false);

}  // namespace disttrain::kernels
