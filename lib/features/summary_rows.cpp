#include "features/summary_rows.h"

#include <algorithm>
#include <cmath>

#include "core/string_index.h"

namespace disttrain {
namespace {

// visit(cells, each code's count of rows in a part, whether the block begins its file, and ends it)
template <class Visit>
void for_each_block(const TrainingRows& rows, const std::string& label, const Visit& visit) {
  const std::vector<Table::Block>& blocks = rows.table.blocks();
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Table::Block& block = blocks[index];
    if (!rows.table.has(block, label) || block.rows.size() == 0) continue;
    const Cells cells = rows.table.read(block, label);
    visit(cells, cells.tally([&](int64_t row) { return rows.splits[row] != Split::none; }),
          block.offset == 0, index + 1 == blocks.size() || blocks[index + 1].file != block.file);
  }
}

}  // namespace

void refuse_lone_class(const TrainingRows& rows, const std::string& label) {
  constexpr int64_t common = 10;
  StringIndex classes;
  std::vector<int64_t> counts;
  std::vector<std::pair<int32_t, std::string>> outermost;
  for_each_block(
      rows, label,
      [&](const Cells& cells, const std::vector<int32_t>& tally, bool is_first, bool is_last) {
        for (int32_t code = 0; code < cells.distinct(); ++code) {
          if (tally[code] == 0) continue;
          const int32_t number = classes.add(cells.id(code));
          counts.resize(classes.size());
          counts[number] += tally[code];
          const bool is_outermost = (is_first && cells.codes().front() == code) ||
                                    (is_last && cells.codes().back() == code);
          if (is_outermost && tally[code] == 1) outermost.emplace_back(number, cells.where(code));
        }
      });
  std::erase_if(outermost, [&](const auto& each) { return counts[each.first] > 1; });
  const int64_t rare = std::ranges::count_if(counts, [](int64_t count) { return count < common; });
  if (outermost.empty() || rare > std::ssize(outermost) || std::ssize(counts) - rare < 2) return;
  throw InputError(
      R"({} is the only one of its class, and looks like a row of units or totals. Delete it, or set dataset.task to "multiclass")",
      outermost[0].second);
}

void refuse_total(const TrainingRows& rows, const std::string& label) {
  constexpr int64_t enough = 10;  // of other rows, so that it is no chance
  double sum = 0;
  int64_t count = 0;
  for_each_block(
      rows, label,
      [&](const Cells& cells, const std::vector<int32_t>& tally, bool is_first, bool is_last) {
        if (is_first) sum = 0;
        if (is_first) count = 0;
        for (int32_t code = 0; code < cells.distinct(); ++code) {
          if (tally[code] == 0 || cells.number(code) == 0) continue;
          sum += tally[code] * cells.number(code);
          count += tally[code];
        }
        const int32_t last = cells.codes().back();
        if (!is_last || tally[last] != 1 || count <= enough) return;
        if (std::abs(sum - 2 * cells.number(last)) < 1e-4 * std::abs(sum))
          cells.fail(last, "is the sum of the labels above it. Delete this row of totals");
      });
}

}  // namespace disttrain
