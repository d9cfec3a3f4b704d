#include "ops/kernels/dropout.h"

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain::kernels {
namespace {

DISTTRAIN_VECTORIZED void dropout_rows(const float* x, std::span<const int64_t> samples,
                                       int64_t width, double rate, Random random, float* out) {
  const DropoutRate mask(rate);
  for (const int64_t sample : samples) {
    const Random own = random[sample];
#pragma GCC ivdep
    for (int64_t i = 0; i < width; ++i) out[i] = x[i] * mask.factor(own, i);
    x += width;
    out += width;
  }
}

}  // namespace

void dropout(const float* x, std::span<const int64_t> samples, int64_t width, double rate,
             Random random, float* out) {
  for_each_chunk(std::ssize(samples), rows_per_chunk(width), [&](Range rows) {
    dropout_rows(x + rows.begin * width, rows.of(samples), width, rate, random,
                 out + rows.begin * width);
  });
}

}  // namespace disttrain::kernels
