#include "data/sampler.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/simd.h"

namespace disttrain {

Permutation::Permutation(int64_t size, Random random)
    : size_(size),
      low_bits_((64 - std::countl_zero(static_cast<uint64_t>(size))) / 2),
      high_count_(static_cast<uint32_t>(divide_up(size, int64_t{1} << low_bits_))) {
  for (size_t round = 0; round < rounds; ++round) {
    keys_[round] = static_cast<uint32_t>(random[static_cast<int64_t>(round)].bits());
  }
}

// A Feistel network over high_count * 2^low_bits values, which is barely more than `size`.
inline int64_t Permutation::encipher(int64_t value) const {
  const uint32_t mask = (uint32_t{1} << low_bits_) - 1;
  auto high = static_cast<uint32_t>(value >> low_bits_);
  auto low = static_cast<uint32_t>(value) & mask;
#pragma GCC unroll 4
  for (size_t round = 0; round < rounds; round += 2) {
    low = (low + mix32(high ^ keys_[round])) & mask;
    high += static_cast<uint32_t>((uint64_t{mix32(low ^ keys_[round + 1])} * high_count_) >> 32);
    high -= high >= high_count_ ? high_count_ : 0;
  }
  return (int64_t{high} << low_bits_) | low;
}

DISTTRAIN_VECTORIZED void Permutation::take(Range positions, std::vector<int64_t>& values) const {
  values.resize(positions.size());
  const Permutation self = *this;  // a copy cannot alias `values`, so the loop vectorises
  int64_t* out = values.data();
  for (int64_t i = 0; i < positions.size(); ++i) out[i] = self.encipher(positions.begin + i);
  for (int64_t& value : values) {
    while (value >= size_) value = encipher(value);
  }
}

BlockShuffle::BlockShuffle(int64_t size, int64_t window, Random epoch)
    : size_(size),
      block_(divide_up(window + 1, blocks_per_window)),
      blocks_(size / block_),
      windows_(divide_up(blocks_, blocks_per_window)),
      random_(epoch["order"]) {}

// Whole blocks are dealt to windows of equal size, and the short last block stays in the last one.
Range BlockShuffle::positions_of(int64_t window) const {
  const Range own = Range{0, blocks_}.part(window, windows_);
  return {own.begin * block_, window + 1 == windows_ ? size_ : own.end * block_};
}

int64_t BlockShuffle::window_at(int64_t position) const {
  int64_t window = std::min(windows_ - 1, position / block_ / blocks_per_window);
  while (window + 1 < windows_ && positions_of(window).end <= position) ++window;
  return window;
}

std::vector<Range> BlockShuffle::blocks_of(int64_t window) const {
  std::vector<int64_t> dealt;
  Permutation(blocks_, random_["blocks"]).take(Range{0, blocks_}.part(window, windows_), dealt);
  if (window + 1 == windows_) dealt.push_back(blocks_);
  std::vector<Range> ranges;
  for (const int64_t block : dealt)
    ranges.push_back({block * block_, std::min(size_, (block + 1) * block_)});
  return ranges;
}

void BlockShuffle::take(Range positions, std::vector<int64_t>& samples) const {
  samples.clear();
  std::vector<int64_t> places;
  while (positions.size() > 0) {
    const int64_t window = window_at(positions.begin);
    const Range own = positions_of(window);
    const std::vector<Range> blocks = blocks_of(window);
    Permutation(own.size(), random_[window])
        .take({positions.begin - own.begin, std::min(positions.end, own.end) - own.begin}, places);
    for (const int64_t place : places)
      samples.push_back(blocks[place / block_].begin + place % block_);
    positions.begin += std::ssize(places);
  }
}

void BatchRequest::samples_at(Range range, int64_t size, std::vector<int64_t>& samples,
                              int64_t window) const {
  if (split != Split::train) {
    samples.resize(range.size());
    std::iota(samples.begin(), samples.end(), range.begin);
  } else if (size <= window) {
    Permutation(size, random["order"]).take(range, samples);
  } else {
    BlockShuffle(size, window, random).take(range, samples);
  }
}

void BatchRequest::pick(Range range, std::span<const int64_t> list, std::vector<int64_t>& samples,
                        int64_t window) const {
  samples_at(range, std::ssize(list), samples, window);
  for (int64_t& sample : samples) sample = list[sample];
}

}  // namespace disttrain
