#pragma once

#include <optional>
#include <span>
#include <vector>

#include "comm/message.h"
#include "core/half.h"
#include "core/row_index.h"
#include "core/simd.h"

// Sums one piece's gradient from each worker's message, in the order of the messages.
namespace disttrain {

// A dense gradient is one array, of floats or of halves.
void sum_dense(std::span<MessageReader> workers, std::optional<HalfFormat> format,
               std::span<float> sum);

// Reads a list of rows, and refuses any that a piece of `row_count` does not have.
std::span<const int64_t> read_rows(MessageReader& message, int64_t row_count);

// Reads such a list from each worker, and numbers all their rows in that order. `places` gets the
// numbers of each worker's.
void merge_rows(std::span<MessageReader> workers, int64_t row_count, RowIndex& index,
                std::vector<std::vector<int64_t>>& places);

// A table's gradient is a list of distinct rows, numbered within the piece, and then their values.
class RowSum {
 public:
  RowSum(int64_t row_count, int64_t width) : row_count_(row_count), width_(width) {}

  // Unless they must outlast the messages, the results may point into them.
  void reduce(std::span<MessageReader> workers, bool must_last = false);
  std::span<const int64_t> rows() const { return parts_[0].rows; }
  std::span<const float> values() const { return parts_[0].values; }

 private:
  struct Part {
    std::span<const int64_t> rows;
    std::span<const float> values;
  };

  int64_t row_count_;
  int64_t width_;
  std::vector<Part> parts_;  // after `reduce`, just their sum
  RowIndex index_;
  std::vector<int64_t> slots_;
  AlignedFloats sums_;
};

}  // namespace disttrain
