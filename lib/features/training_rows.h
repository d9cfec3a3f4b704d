#pragma once

#include "table/table.h"

namespace disttrain {

// The rows of a table that preprocessing may learn from.
struct TrainingRows {
  const Table& table;
  std::span<const Split> splits;

  // Calls visit(cells, code, rows that have it) for each distinct text of each block of a column.
  template <class Visit>
  void for_each_value(const std::string& column, const Visit& visit) const {
    for (const Table::Block& block : table.blocks()) {
      if (!has_any(block)) continue;
      const Cells cells = table.read(block, column);
      const std::vector<int32_t> counts =
          cells.tally([&](int64_t row) { return splits[row] == Split::train; });
      for (int32_t code = 0; code < cells.distinct(); ++code) {
        if (counts[code] > 0) visit(cells, code, counts[code]);
      }
    }
  }

  // value_of(cells, code) for up to a million evenly spaced rows, sorted, without NaNs.
  std::vector<double> sorted_sample(
      const std::string& column,
      const std::function<double(const Cells&, int32_t)>& value_of) const;

  bool has_any(const Table::Block& block) const;
};

// Sums of powers, wide enough that where blocks begin makes no difference to a float.
class Moments {
 public:
  void add(double value, int64_t times);

  double mean() const;
  double deviation() const;  // 1 if all values are equal
  double skewness() const;

 private:
  long double variance() const;

  int64_t count_ = 0;
  long double origin_ = 0;  // the first value, so that large and close ones do not cancel
  std::array<long double, 3> sums_{};
};

}  // namespace disttrain
