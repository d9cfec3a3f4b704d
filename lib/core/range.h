#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

namespace disttrain {

using Shape = std::vector<int64_t>;

inline int64_t element_count(std::span<const int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

constexpr int64_t divide_up(int64_t value, int64_t by) { return (value + by - 1) / by; }
constexpr int64_t round_up(int64_t value, int64_t to) { return divide_up(value, to) * to; }

// The integers from `begin` up to, but not including, `end`.
struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  constexpr int64_t size() const { return end - begin; }

  // One of `parts` consecutive pieces, whose sizes differ by at most one.
  constexpr Range part(int64_t index, int64_t parts) const {
    return {begin + size() * index / parts, begin + size() * (index + 1) / parts};
  }

  template <class T>
  constexpr std::span<T> of(std::span<T> values) const {
    return values.subspan(begin, size());
  }

  bool operator==(const Range&) const = default;
};

// `count` evenly spaced rows: first, first + step, ...
struct Rows {
  int64_t first = 0;
  int64_t step = 1;
  int64_t count = 0;

  constexpr int64_t operator[](int64_t index) const { return first + index * step; }

  // How many of these rows come before `row`.
  constexpr int64_t count_before(int64_t row) const {
    return row <= first ? 0 : std::min(count, divide_up(row - first, step));
  }
};

}  // namespace disttrain
