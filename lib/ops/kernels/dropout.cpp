#include "ops/kernels/dropout.h"

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain::kernels {
namespace {

DISTTRAIN_VECTORIZED void dropout_rows(const float* x, std::span<const int64_t> samples,
                                       int64_t width, double rate, Random random, float* out) {
  const auto threshold = static_cast<uint32_t>(rate * 0x1p32);
  const auto scale = static_cast<float>(1 / (1 - rate));
  for (const int64_t sample : samples) {
    const uint64_t key = random[sample].bits();
    const auto start = static_cast<uint32_t>(key);
    const auto step = static_cast<uint32_t>(key >> 32) | 1;
#pragma GCC ivdep
    for (int64_t i = 0; i < width; ++i) {
      out[i] = x[i] * (mix32(start + step * static_cast<uint32_t>(i)) < threshold ? 0 : scale);
    }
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
