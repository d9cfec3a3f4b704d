#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace disttrain {

// Numbers distinct ids in order of first appearance. Its cost follows the ids, never their range.
class RowIndex {
 public:
  // Forgets all ids, and makes room for `most` of them.
  void reset(int64_t most);

  // Sets each id's number in `slots`.
  void add(std::span<const int64_t> ids, std::vector<int64_t>& slots);

  std::span<const int64_t> distinct() const { return std::span(distinct_).first(count_); }

 private:
  std::vector<int32_t> buckets_;  // a number, or -1
  std::vector<int64_t> distinct_;
  int32_t count_ = 0;
  int shift_ = 0;
};

}  // namespace disttrain
