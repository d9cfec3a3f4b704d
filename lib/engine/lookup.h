#pragma once

#include <span>
#include <vector>

#include "core/row_index.h"
#include "core/simd.h"
#include "ops/executor.h"

namespace disttrain {

// One batch's use of a table: its distinct rows, grouped by the part of the table that has them.
class Lookup {
 public:
  Lookup(const Parameter& table, int parts)
      : table_rows_(table.row_count()), width_(table.row_width()), starts_(parts + 1) {}

  // Makes room for the rows of `ids`, and zeroes their gradients.
  void prepare(std::span<const int64_t> ids);

  // One part's rows, numbered within it, and their places here.
  std::span<const int64_t> rows(int part) const { return range(part, 1).of(std::span(rows_)); }
  std::span<float> weights(int part) { return range(part, width_).of(std::span(weights_)); }
  std::span<float> gradients(int part) { return range(part, width_).of(std::span(gradients_)); }

  ParameterView view() { return {weights_, gradients_, slots_}; }

 private:
  void number_by_hashing(std::span<const int64_t> ids);
  void number_by_marking(std::span<const int64_t> ids);

  Range range(int part, int64_t scale) const {
    return {starts_[part] * scale, starts_[part + 1] * scale};
  }

  int64_t table_rows_;
  int64_t width_;
  RowIndex index_;
  std::vector<int64_t> starts_;  // of each part in `rows_`
  std::vector<int64_t> rows_;
  std::vector<int64_t> slots_;
  std::vector<int32_t> places_;  // in `rows_`: of each distinct id, or when marking of each id
  AlignedFloats weights_;
  AlignedFloats gradients_;
};

}  // namespace disttrain
