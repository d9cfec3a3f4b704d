#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/random.h"
#include "data/batch.h"

namespace disttrain {

// A shuffle of [0, size) that is computed, not stored: any position costs the same.
class Permutation {
 public:
  Permutation(int64_t size, Random random);

  // Replaces `values` by those at these positions.
  void take(Range positions, std::vector<int64_t>& values) const;

 private:
  static constexpr size_t rounds = 8;

  int64_t encipher(int64_t value) const;

  int64_t size_;
  int low_bits_;
  uint32_t high_count_;
  std::array<uint32_t, rounds> keys_{};
};

// A shuffle of [0, size) for data that is larger than memory. It is cut into blocks, and each
// stretch of an epoch mixes one window: about `window` samples, in blocks from all over.
class BlockShuffle {
 public:
  BlockShuffle(int64_t size, int64_t window, Random epoch);

  int64_t window_at(int64_t position) const;
  std::vector<Range> blocks_of(int64_t window) const;
  void take(Range positions, std::vector<int64_t>& samples) const;

 private:
  static constexpr int64_t blocks_per_window = 128;

  Range positions_of(int64_t window) const;

  int64_t size_;
  int64_t block_;  // samples in one
  int64_t blocks_;
  int64_t windows_;
  Random random_;
};

// Names one worker's share of one global batch.
struct BatchRequest {
  Split split = Split::train;
  Range positions{};  // of the global batch, in the epoch's order
  Random random{0};   // the epoch's: it is the same on every worker
  int worker = 0;
  int workers = 1;
  bool all_items = false;        // for ranking: each list has every item, not a sample
  bool leaves_pictures = false;  // images may come as Pictures, not as values

  Range share() const { return positions.part(worker, workers); }

  // The samples at `range` of a split of `size`. Only training is shuffled. A split of more than
  // `window` samples gets a BlockShuffle.
  void samples_at(Range range, int64_t size, std::vector<int64_t>& samples,
                  int64_t window = whole) const;
  // Likewise, from a split's list of samples.
  void pick(Range range, std::span<const int64_t> list, std::vector<int64_t>& samples,
            int64_t window = whole) const;

  static constexpr int64_t whole = std::numeric_limits<int64_t>::max();
};

}  // namespace disttrain
