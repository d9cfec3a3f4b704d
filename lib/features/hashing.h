#pragma once

#include <cstdint>
#include <string_view>

// Both are chosen so that an ONNX graph can compute them too.
namespace disttrain {

// MurmurHash3_x86_32 with the seed 0.
uint32_t murmur_hash(std::string_view text);

// A cross's key starts at 0, and takes in the row of each crossed feature in turn.
inline constexpr int64_t cross_multiplier = 1'327'217'885;
inline constexpr int64_t cross_modulus = (int64_t{1} << 31) - 1;
constexpr int64_t extend_cross(int64_t key, int64_t row) {
  return (key + row) * cross_multiplier % cross_modulus;
}

}  // namespace disttrain
