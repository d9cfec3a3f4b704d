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

namespace {

// Whole blocks are dealt to windows of equal size, and the short last block stays in the last one.
void shuffle_in_blocks(Range range, int64_t size, int64_t window, Random random,
                       std::vector<int64_t>& samples) {
  constexpr int64_t blocks_per_window = 128;
  const int64_t block = divide_up(window + 1, blocks_per_window);
  const int64_t blocks = size / block;
  const int64_t windows = divide_up(blocks, blocks_per_window);
  const Permutation block_order(blocks, random["blocks"]);
  std::vector<int64_t> dealt;
  std::vector<int64_t> places;
  samples.clear();
  for (int64_t index = std::min(windows - 1, range.begin / block / blocks_per_window);
       index < windows; ++index) {
    const Range own = Range{0, blocks}.part(index, windows);
    const int64_t start = own.begin * block;
    const int64_t length = (index + 1 == windows ? size : own.end * block) - start;
    if (start >= range.end) break;
    if (start + length <= range.begin) continue;
    block_order.take(own, dealt);
    dealt.push_back(blocks);
    Permutation(length, random[index])
        .take({std::max<int64_t>(range.begin - start, 0), std::min(range.end - start, length)},
              places);
    for (const int64_t place : places)
      samples.push_back(dealt[place / block] * block + place % block);
  }
}

}  // namespace

void BatchRequest::samples_at(Range range, int64_t size, std::vector<int64_t>& samples,
                              int64_t window) const {
  if (split != Split::train) {
    samples.resize(range.size());
    std::iota(samples.begin(), samples.end(), range.begin);
  } else if (size <= window) {
    Permutation(size, random["order"]).take(range, samples);
  } else {
    shuffle_in_blocks(range, size, window, random["order"], samples);
  }
}

void BatchRequest::pick(Range range, std::span<const int64_t> list, std::vector<int64_t>& samples,
                        int64_t window) const {
  samples_at(range, std::ssize(list), samples, window);
  for (int64_t& sample : samples) sample = list[sample];
}

}  // namespace disttrain
