#include "gpu/row_numbers.h"

#include <algorithm>

#include "store/gradient_sum.h"

namespace disttrain::gpu {

RowNumbers::RowNumbers(const Graph& graph)
    : graph_(graph), tables_(graph.parameters.size()), uses_(graph.parameters.size()) {
  for (int index = 0; index < std::ssize(graph.parameters); ++index) {
    if (graph.parameters[index].is_table()) looked_up_.push_back(index);
  }
}

std::span<TableUse> RowNumbers::number(std::span<const Batch> passes, Group& workers) {
  Message own;
  for (const int index : looked_up_) {
    const Parameter& parameter = graph_.parameters[index];
    Table& table = tables_[index];
    int64_t total = 0;
    for (const Batch& batch : passes) total += std::ssize(batch.inputs[parameter.input].ids);
    table.own.reset(std::min(total, parameter.row_count()));
    table.slots.resize(passes.size());
    for (size_t pass = 0; pass < passes.size(); ++pass)
      table.own.add(passes[pass].inputs[parameter.input].ids, table.slots[pass]);
    own.add(table.ids = table.own.distinct());
  }
  if (workers.size() > 1 && !looked_up_.empty()) {
    std::vector<MessageReader> all = workers.allgather(own);
    for (const int index : looked_up_) {
      Table& table = tables_[index];
      merge_rows(all, graph_.parameters[index].row_count(), table.all, places_);
      table.ids = table.all.distinct();
      for (std::vector<int64_t>& slots : table.slots) {
        for (int64_t& slot : slots) slot = places_[workers.rank()][slot];
      }
    }
  }
  for (const int index : looked_up_) {
    uses_[index].count = std::ssize(ids(index));
    uses_[index].slots.assign(tables_[index].slots.begin(), tables_[index].slots.end());
  }
  return uses_;
}

}  // namespace disttrain::gpu
