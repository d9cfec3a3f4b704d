#pragma once

#include <cstdint>
#include <string_view>

namespace disttrain {

constexpr uint64_t mix64(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// For loops that should vectorise: AVX2 has no 64-bit multiply.
constexpr uint32_t mix32(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352d;
  x = (x ^ (x >> 15)) * 0x846ca68b;
  return x ^ (x >> 16);
}

// Counter-based random numbers. A draw is a pure function of the path that leads to it, as in
// Random(seed)["dropout"][step][sample].uniform(), so it cannot depend on rank or on history.
class Random {
 public:
  constexpr explicit Random(int64_t seed) : key_(mix64(static_cast<uint64_t>(seed) + increment)) {}

  constexpr Random operator[](int64_t index) const {
    Random child = *this;
    child.key_ = mix64(key_ + increment * (static_cast<uint64_t>(index) + 1));
    return child;
  }

  constexpr Random operator[](std::string_view purpose) const {
    Random child = *this;
    for (const char c : purpose) child = child[static_cast<unsigned char>(c)];
    return child[-2];
  }

  constexpr uint64_t bits() const { return key_; }

  // In [0, 1).
  constexpr float uniform() const {
    return static_cast<float>(static_cast<int32_t>(key_ >> 40)) * 0x1p-24F;
  }

  // In [0, limit).
  constexpr int64_t below(int64_t limit) const {
    return static_cast<int64_t>((static_cast<__uint128_t>(key_) * limit) >> 64);
  }

  // Mean 0 and variance 1: the sum of eight uniform draws, which is close to Gaussian. It uses no
  // logarithm, whose last bit would differ between maths libraries.
  constexpr float normal() const {
    const uint64_t more = mix64(key_ + increment);
    int32_t sum = 0;
    for (int shift = 0; shift < 64; shift += 16) {
      sum += static_cast<int32_t>(((key_ >> shift) & 0xffff) + ((more >> shift) & 0xffff));
    }
    constexpr float inverse_deviation = 1.2247449F / 65536;  // sqrt(12 / 8) per unit range
    return static_cast<float>(sum - 4 * 0xffff) * inverse_deviation;
  }

 private:
  static constexpr uint64_t increment = 0x9e3779b97f4a7c15;
  uint64_t key_;
};

}  // namespace disttrain
