#include "core/vectors.h"

#include <algorithm>
#include <cmath>

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain {
namespace {

DISTTRAIN_VECTORIZED void sum_range(std::span<const float* const> parts, Range range, float* sum) {
  if (parts.size() == 1) std::copy(parts[0] + range.begin, parts[0] + range.end, sum + range.begin);
  const float* so_far = parts[0];
  for (const float* part : parts.subspan(1)) {
#pragma omp simd
    for (int64_t i = range.begin; i < range.end; ++i) sum[i] = so_far[i] + part[i];
    so_far = sum;
  }
}

}  // namespace

void sum_in_order(std::span<const float* const> parts, std::span<float> sum) {
  for_each_chunk(std::ssize(sum), rows_per_chunk(1),
                 [&](Range range) { sum_range(parts, range, sum.data()); });
}

DISTTRAIN_VECTORIZED bool all_finite(std::span<const float> values, float bound) {
  int bad = 0;
  for (const float value : values) bad |= static_cast<int>(!(std::abs(value) < bound));
  return bad == 0;
}

DISTTRAIN_VECTORIZED double sum_of_squares(std::span<const float> values) {
  const float* data = values.data();
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < values.size(); ++i) sum += double{data[i]} * data[i];
  return sum;
}

}  // namespace disttrain
