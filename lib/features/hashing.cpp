#include "features/hashing.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace disttrain {

uint32_t murmur_hash(std::string_view text) {
  uint32_t hash = 0;
  for (size_t at = 0; at < text.size(); at += 4) {
    const size_t size = std::min<size_t>(4, text.size() - at);
    uint32_t word = 0;
    std::memcpy(&word, text.data() + at, size);
    hash ^= std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
    if (size == 4) hash = std::rotl(hash, 13) * 5 + 0xe6546b64;
  }
  hash ^= static_cast<uint32_t>(text.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

}  // namespace disttrain
