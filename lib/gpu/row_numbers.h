#pragma once

#include "comm/group.h"
#include "core/row_index.h"
#include "gpu/pass.h"

namespace disttrain::gpu {

// Numbers the distinct rows that all workers look up in a step, in the same way on each. Their
// gradients can then be summed like dense ones. The hosts do this while their devices still work.
class RowNumbers {
 public:
  explicit RowNumbers(const Graph& graph);

  // Collective. The result is by parameter, and has counts and slots.
  std::span<TableUse> number(std::span<const Batch> passes, Group& workers);
  std::span<const int64_t> ids(int table) const { return tables_[table].ids; }

 private:
  struct Table {
    RowIndex own;
    RowIndex all;
    std::vector<std::vector<int64_t>> slots;  // by pass
    std::span<const int64_t> ids;
  };

  const Graph& graph_;
  std::vector<int> looked_up_;  // the parameters that are tables
  std::vector<Table> tables_;
  std::vector<TableUse> uses_;
  std::vector<std::vector<int64_t>> places_;  // in `all`, by worker
};

}  // namespace disttrain::gpu
