#pragma once

#include <cstdint>

namespace disttrain {

// How augmentation moves a picture. These give the source of a place in the result; -1 for black.
struct Placing {
  bool flipped = false;
  int64_t down = 0;
  int64_t right = 0;
  bool repeats_edges = false;  // or else what comes in from outside is black

  constexpr int64_t source_row(int64_t row, int64_t height) const {
    return within(row - down, height);
  }
  constexpr int64_t source_column(int64_t column, int64_t width) const {
    return within((flipped ? width - 1 - column : column) - right, width);
  }

  constexpr int64_t within(int64_t at, int64_t size) const {
    if (at >= 0 && at < size) return at;
    return repeats_edges ? (at < 0 ? 0 : size - 1) : -1;
  }
};

constexpr float normalised(uint8_t pixel, float mean, float scale) {
  return (static_cast<float>(pixel) - mean) * scale;
}

}  // namespace disttrain
