#include "ops/kernels/bags.h"

#include "core/simd.h"
#include "ops/kernels/vector.h"

namespace disttrain::kernels {
namespace {

// Calls body<size>(bag, its members, its weight, first column) for blocks of columns that fit
// registers.
template <class Body>
void for_each_block(Bags bags, const Body& body) {
  for (int64_t bag = 0; bag + 1 < std::ssize(bags.offsets); ++bag) {
    const Range own{bags.offsets[bag], bags.offsets[bag + 1]};
    const float weight = member_weight(bags.pooling, own.size());
    int64_t at = 0;
    if (vector_lanes() == 16) {
      for (; at + 16 <= bags.width; at += 16) body.template operator()<16>(bag, own, weight, at);
    }
    for (; at + 8 <= bags.width; at += 8) body.template operator()<8>(bag, own, weight, at);
    for (; at < bags.width; ++at) body.template operator()<1>(bag, own, weight, at);
  }
}

}  // namespace

// Four rows at a time, so that few additions wait for the one before.
DISTTRAIN_VECTORIZED void pool_bags(Bags bags, RowView<const float> members,
                                    RowView<float> pooled) {
  for_each_block(bags, [&]<int lanes>(int64_t bag, Range own, float weight, int64_t at) {
    const auto row = [=](int64_t member) { return Vector<lanes>::load(members[member] + at); };
    Vector<lanes> sum{};
    int64_t member = own.begin;
    for (; member + 4 <= own.end; member += 4)
      sum = sum + ((row(member) + row(member + 1)) + (row(member + 2) + row(member + 3)));
    for (; member < own.end; ++member) sum = sum + row(member);
    (weight * sum).store(pooled[bag] + at);
  });
}

DISTTRAIN_VECTORIZED void spread_bags(Bags bags, RowView<const float> pooled,
                                      RowView<float> members) {
  for_each_block(bags, [&]<int lanes>(int64_t bag, Range own, float weight, int64_t at) {
    const Vector<lanes> share = weight * Vector<lanes>::load(pooled[bag] + at);
    for (int64_t member = own.begin; member < own.end; ++member) {
      float* row = members[member] + at;
      (Vector<lanes>::load(row) + share).store(row);
    }
  });
}

}  // namespace disttrain::kernels
