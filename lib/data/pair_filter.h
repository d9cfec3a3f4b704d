#pragma once

#include <cstdint>

#include "core/random.h"

namespace disttrain {

// A (user, item) pair's place in a Bloom filter of `words` words. All its bits lie in one word, so
// nearly every negative is cleared by one read of memory.
struct FilterProbe {
  int64_t word;
  uint64_t bits;

  static FilterProbe of(int64_t user, int64_t item, int64_t words) {
    const Random hash((user << 32) | item);
    const auto bit = [&](int shift) { return uint64_t{1} << ((hash.bits() >> shift) % 64); };
    return {hash.below(words), bit(0) | bit(6) | bit(12) | bit(18)};
  }
};

}  // namespace disttrain
