#include "engine/lookup.h"

#include <algorithm>
#include <numeric>

namespace disttrain {

void Lookup::prepare(std::span<const int64_t> ids) {
  table_rows_ <= 2 * std::ssize(ids) ? number_by_marking(ids) : number_by_hashing(ids);
  weights_.resize(rows_.size() * width_);
  gradients_.assign(rows_.size() * width_, 0);
}

// For a table that is small beside the batch.
void Lookup::number_by_marking(std::span<const int64_t> ids) {
  places_.assign(table_rows_, 0);
  for (const int64_t id : ids) places_[id] = 1;
  rows_.resize(table_rows_ + 1);
  const int64_t parts = std::ssize(starts_) - 1;
  int32_t count = 0;
  for (int64_t part = 0; part < parts; ++part) {
    for (int64_t id = part, row = 0; id < table_rows_; id += parts, ++row) {
      rows_[count] = row;
      count += std::exchange(places_[id], count);
    }
    starts_[part + 1] = count;
  }
  rows_.resize(count);
  slots_.resize(ids.size());
  std::ranges::transform(ids, slots_.begin(),
                         [places = places_.data()](int64_t id) { return places[id]; });
}

void Lookup::number_by_hashing(std::span<const int64_t> ids) {
  index_.reset(std::min(std::ssize(ids), table_rows_));
  index_.add(ids, slots_);
  const std::span<const int64_t> distinct = index_.distinct();

  // A counting sort by part. Ids fit 32 bits, whose division is the quicker.
  const auto parts = static_cast<uint32_t>(starts_.size() - 1);
  places_.resize(distinct.size());
  rows_.resize(distinct.size());
  std::ranges::fill(starts_, 0);
  for (size_t i = 0; i < distinct.size(); ++i) {
    places_[i] = static_cast<int32_t>(starts_[static_cast<uint32_t>(distinct[i]) % parts + 1]++);
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (size_t i = 0; i < distinct.size(); ++i) {
    const auto id = static_cast<uint32_t>(distinct[i]);
    places_[i] += static_cast<int32_t>(starts_[id % parts]);
    rows_[places_[i]] = id / parts;
  }
  for (int64_t& slot : slots_) slot = places_[slot];
}

}  // namespace disttrain
