#include "report/table.h"

#include <fmt/format.h>

#include <algorithm>

namespace disttrain {

std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::string_view alignment) {
  const auto runs_on = [&](const std::vector<std::string>& row, size_t column) {
    return column + 1 == row.size() && (row.size() < alignment.size() || alignment[column] == 'l');
  };
  std::vector<int64_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size() && !runs_on(row, column); ++column) {
      const auto starts_letter = [](char byte) { return (byte & 0xC0) != 0x80; };  // in UTF-8
      widths[column] =
          std::max<int64_t>(widths[column], std::ranges::count_if(row[column], starts_letter));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      text += fmt::format(fmt::runtime(alignment[column] == 'l' ? "{:<{}}{}" : "{:>{}}{}"),
                          row[column], runs_on(row, column) ? 0 : widths[column],
                          column + 1 < row.size() ? "  " : "\n");
    }
  }
  return text;
}

}  // namespace disttrain
