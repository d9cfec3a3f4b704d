#include "engine/lookup.h"

#include <algorithm>
#include <numeric>

namespace disttrain {

void Lookup::prepare(std::span<const int64_t> ids) {
  index_.reset(std::min(std::ssize(ids), table_rows_));
  index_.add(ids, slots_);
  const std::span<const int64_t> distinct = index_.distinct();

  // A counting sort by part. Ids fit 32 bits, whose division is the quicker.
  const auto parts = static_cast<uint32_t>(starts_.size() - 1);
  places_.resize(distinct.size());
  rows_.resize(distinct.size());
  std::ranges::fill(starts_, 0);
  for (size_t i = 0; i < distinct.size(); ++i) {
    places_[i] = starts_[static_cast<uint32_t>(distinct[i]) % parts + 1]++;
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (size_t i = 0; i < distinct.size(); ++i) {
    const auto id = static_cast<uint32_t>(distinct[i]);
    places_[i] += starts_[id % parts];
    rows_[places_[i]] = id / parts;
  }
  for (int64_t& slot : slots_) slot = places_[slot];

  weights_.resize(distinct.size() * width_);
  gradients_.assign(distinct.size() * width_, 0);
}

}  // namespace disttrain
