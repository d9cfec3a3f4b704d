#include "ops/kernels/fields.h"

#include <algorithm>

#include "core/simd.h"

namespace disttrain::kernels {

// Each field meets the sum of those before it, so that every pair counts once and nothing cancels.
DISTTRAIN_VECTORIZED void fold_fields(Fields extent, const float* __restrict x,
                                      float* __restrict sums, float* __restrict pairs) {
  const int64_t width = extent.width;
  std::fill_n(sums, extent.rows * width, 0);
  if (pairs != nullptr) std::fill_n(pairs, extent.rows * width, 0);
  for (int64_t start = 0; start < extent.rows * width; start += width) {
    for (int64_t field = 0; field < extent.fields; ++field, x += width) {
      if (pairs != nullptr) {
        for (int64_t i = 0; i < width; ++i) pairs[start + i] += sums[start + i] * x[i];
      }
      for (int64_t i = 0; i < width; ++i) sums[start + i] += x[i];
    }
  }
}

DISTTRAIN_VECTORIZED void unfold_fields(Fields extent, const float* gradient, const float* x,
                                        const float* sums, float* __restrict x_gradient) {
  const int64_t width = extent.width;
  for (int64_t start = 0, at = 0; start < extent.rows * width; start += width) {
    for (int64_t field = 0; field < extent.fields; ++field, at += width) {
      for (int64_t i = 0; i < width; ++i) {
        x_gradient[at + i] = gradient[start + i] * (x == nullptr ? 1 : sums[start + i] - x[at + i]);
      }
    }
  }
}

}  // namespace disttrain::kernels
