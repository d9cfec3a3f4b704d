#pragma once

#include <cstdint>

// Matrix products for layers whose weights fit the cache. A BLAS packs its operands before it
// multiplies, which for these costs as much as the product.
namespace disttrain::kernels {

struct Strided {
  const float* data;
  int64_t row_stride;
  int64_t column_stride;
};

// Whether this processor has the 32 wide registers that the kernel is built around.
bool has_narrow_product();

// c {rows, columns} = a {rows, depth} times b {depth, columns}.
void narrow_product(Strided a, const float* b, float* c, int64_t rows, int64_t depth,
                    int64_t columns);

}  // namespace disttrain::kernels
