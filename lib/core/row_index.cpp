#include "core/row_index.h"

#include <algorithm>
#include <bit>

namespace disttrain {

void RowIndex::reset(int64_t most) {
  // Sparse buckets make collisions, and so mispredicted branches, rare.
  const uint64_t size = std::bit_ceil(static_cast<uint64_t>(8 * most + 2));
  shift_ = std::countl_zero(size) + 1;
  buckets_.assign(size, -1);
  distinct_.resize(most + 1);
  count_ = 0;
}

void RowIndex::add(std::span<const int64_t> ids, std::vector<int64_t>& slots) {
  slots.resize(ids.size());
  const uint64_t mask = buckets_.size() - 1;
  int32_t count = count_;
  for (size_t i = 0; i < ids.size(); ++i) {
    // The id is entered as new, and an empty bucket leads to that entry: whether it really is new
    // needs no branch.
    const int64_t id = distinct_[count] = ids[i];
    uint64_t at = (static_cast<uint64_t>(id) * 0x9e3779b97f4a7c15) >> shift_;
    const auto number_at = [&] {
      return static_cast<int32_t>(std::min<uint32_t>(buckets_[at], count));
    };
    while (distinct_[number_at()] != id) at = (at + 1) & mask;
    const int32_t number = buckets_[at] = number_at();
    slots[i] = number;
    count += number == count ? 1 : 0;
  }
  count_ = count;
}

}  // namespace disttrain
