#include "ops/kernels/bags.h"

#include <array>
#include <cmath>

#include "core/simd.h"

namespace disttrain::kernels {
namespace {

// Calls body<size>(bag, its members, its weight, first column) for blocks of columns that fit
// registers.
template <class Body>
void for_each_block(Bags bags, const Body& body) {
  for (int64_t bag = 0; bag + 1 < std::ssize(bags.offsets); ++bag) {
    const Range own{bags.offsets[bag], bags.offsets[bag + 1]};
    const auto count = static_cast<float>(std::max<int64_t>(own.size(), 1));
    const float weight = bags.pooling == Pooling::sum
                             ? 1
                             : 1 / (bags.pooling == Pooling::mean ? count : std::sqrt(count));
    int64_t at = 0;
    for (; at + 16 <= bags.width; at += 16) body.template operator()<16>(bag, own, weight, at);
    for (; at + 4 <= bags.width; at += 4) body.template operator()<4>(bag, own, weight, at);
    for (; at < bags.width; ++at) body.template operator()<1>(bag, own, weight, at);
  }
}

}  // namespace

DISTTRAIN_VECTORIZED void pool_bags(Bags bags, RowView<const float> members,
                                    RowView<float> pooled) {
  for_each_block(bags, [&]<int64_t size>(int64_t bag, Range own, float weight, int64_t at) {
    std::array<float, size> sum{};
    for (int64_t member = own.begin; member < own.end; ++member) {
      const float* row = members[member] + at;
#pragma omp simd
      for (int64_t i = 0; i < size; ++i) sum[i] += row[i];
    }
    for (int64_t i = 0; i < size; ++i) pooled[bag][at + i] = weight * sum[i];
  });
}

DISTTRAIN_VECTORIZED void spread_bags(Bags bags, RowView<const float> pooled,
                                      RowView<float> members) {
  for_each_block(bags, [&]<int64_t size>(int64_t bag, Range own, float weight, int64_t at) {
    std::array<float, size> share{};
    for (int64_t i = 0; i < size; ++i) share[i] = weight * pooled[bag][at + i];
    for (int64_t member = own.begin; member < own.end; ++member) {
      float* row = members[member] + at;
#pragma omp simd
      for (int64_t i = 0; i < size; ++i) row[i] += share[i];
    }
  });
}

}  // namespace disttrain::kernels
