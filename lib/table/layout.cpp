#include "table/layout.h"

#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

constexpr size_t lines_to_look_at = 100;

struct Line {
  std::string_view text;
  std::vector<std::string> cells{};
  int64_t fields = 0;

  int64_t filled() const { return std::ranges::count(cells, false, &std::string::empty); }
  int64_t numbers() const {
    return std::ranges::count_if(cells,
                                 [](const std::string& cell) { return read_number(cell).any(); });
  }
  int64_t count_keys(const std::vector<std::string>& keys) const {
    StringIndex own;
    for (const std::string& cell : cells) own.add(squeezed(column_key(cell)));
    return std::ranges::count_if(
        keys, [&](const std::string& key) { return own.find(squeezed(key)) >= 0; });
  }
};

// The first lines that hold anything, as one separator divides them.
struct Division {
  std::string separator;
  std::vector<Line> lines{};
  size_t width = 0;     // the commonest count of cells
  int64_t support = 0;  // how many lines have it

  Division(std::string_view text, std::string mark, bool quotes) : separator(std::move(mark)) {
    arrow::csv::ParseOptions options;
    options.delimiter = separator[0];
    options.quoting = quotes;
    options.ignore_empty_lines = false;
    std::map<size_t, int64_t> widths;
    while (lines.size() < lines_to_look_at) {
      arrow::csv::BlockParser parser(options, -1, -1, /*max_num_rows=*/1);
      uint32_t size = 0;
      if (!parser.Parse(text, &size).ok() || size == 0) break;
      Line line{text.substr(0, size)};
      text.remove_prefix(size);
      std::ignore = parser.VisitLastRow([&](const uint8_t* data, uint32_t length, bool quoted,
                                            auto... /*added_by_later_arrows*/) {
        const std::string_view field(reinterpret_cast<const char*>(data), length);
        if (line.fields++ % std::ssize(separator) == 0)
          line.cells.emplace_back(clean_field(field, quoted));
        return arrow::Status::OK();
      });
      if (line.filled() == 0) continue;
      if (line.cells.size() > 1) ++widths[line.cells.size()];
      lines.push_back(std::move(line));
    }
    width = 1;
    for (const auto [cells, count] : widths) {
      if (count < support) continue;
      width = cells;
      support = count;
    }
  }
};

// The separator that divides the most lines alike. Of equals, the one that text is least likely to
// hold by chance.
Division divide(std::string_view text, const Expectation& expectation) {
  if (!expectation.separator.empty()) return {text, expectation.separator, expectation.quotes};
  std::vector<std::string> marks{"\t", ";", ",", "|"};
  if (expectation.header != Expectation::Header::required) marks.insert(marks.begin(), "::");
  std::optional<Division> best;
  const auto merit = [&](const Division& division) {
    const bool anchored = std::ranges::any_of(division.lines, [&](const Line& line) {
      return line.cells.size() > 1 && line.count_keys(expectation.anchors) > 0;
    });
    return std::pair(anchored, division.support);
  };
  for (const std::string& mark : marks) {
    if (text.find(mark) == std::string_view::npos) continue;
    Division division(text, mark, expectation.quotes);
    if (!best || merit(division) > merit(*best)) best = std::move(division);
  }
  if (best && (merit(*best).first || 2 * best->support >= std::ssize(best->lines))) return *best;
  Division single(text, "\t", expectation.quotes);
  // Under a header of one name, spaces are part of the values.
  if (!single.lines.empty() && single.lines[0].count_keys(expectation.anchors) > 0) return single;
  Division spaced(text, " ", expectation.quotes);
  const bool is_spaced = expectation.header != Expectation::Header::required &&
                         2 * spaced.support > std::ssize(spaced.lines);
  return is_spaced ? spaced : best && best->support > 1 ? *best : single;
}

// The first line of the table, and whether it is a header.
std::pair<const Line*, bool> find_start(const Division& division, const Expectation& expectation) {
  using enum Expectation::Header;
  const std::vector<Line>& lines = division.lines;
  const auto first_where = [&](const auto& test) -> const Line* {
    const auto found = std::ranges::find_if(lines, test);
    return found == lines.end() ? nullptr : &*found;
  };
  const auto is_wide = [&](const Line& line) {
    return 2 * line.filled() > static_cast<int64_t>(division.width);
  };

  std::vector<std::string> keys = expectation.anchors;
  for (const std::string& name : expectation.names) keys.push_back(column_key(name));
  const int64_t needed = std::max<int64_t>(1, (std::ssize(expectation.names) + 1) / 2);
  const Line* header = expectation.header == none ? nullptr : first_where([&](const Line& line) {
    const bool is_after_index =
        line.cells.size() == 2 && line.cells[0].empty();  // as pandas writes
    return (is_wide(line) || is_after_index) && line.count_keys(keys) >= needed;
  });
  if (header != nullptr) return {header, true};

  if ((expectation.header == required || expectation.header == optional) &&
      expectation.names.empty()) {
    header = first_where(
        [&](const Line& line) { return line.cells.size() == division.width && is_wide(line); });
    if (header != nullptr && (expectation.header == required || header->numbers() == 0))
      return {header, true};
  }
  const Line* data = first_where(
      [&](const Line& line) { return line.cells.size() == division.width || line.filled() > 1; });
  return {data != nullptr ? data : lines.data(), false};
}

std::vector<std::string> name_columns(const Line& start, bool is_header, const fs::path& path,
                                      const Expectation& expectation) {
  std::vector<std::string> names = is_header ? start.cells : expectation.names;
  if (names.size() == start.cells.size() + 1) {
    std::erase_if(names, [&](const std::string& name) {
      return column_key(name) == expectation.optional_name;
    });
  }
  for (size_t column = names.size(); column < start.cells.size(); ++column) {
    if (expectation.names.empty() || start.cells[column].empty()) names.emplace_back();
  }
  if (names.size() != start.cells.size()) {
    throw InputError("{}: expected the {} columns {}, but the first row has {}", path.string(),
                     expectation.names.size(), list_some(expectation.names, 3), start.cells.size());
  }
  if (is_header && 2 * start.numbers() > start.filled() &&
      start.count_keys(expectation.anchors) == 0) {
    throw InputError("{} has no header: its first row is {}. Name its columns in dataset.columns",
                     path.string(), excerpt(trim(start.text)));
  }
  return names;
}

}  // namespace

std::string_view clean_field(std::string_view field, bool quoted) {
  field = trim(field);
  const bool in_quotes = !quoted && field.size() > 1 && field.front() == '"' && field.back() == '"';
  return in_quotes ? trim(field.substr(1, field.size() - 2)) : field;
}

int64_t count_lines(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++count;
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    count += text.substr(at + 1).starts_with('\n') ? 0 : 1;
  }
  return count;
}

int64_t count_lines_before(std::string_view part, std::string_view text) {
  return count_lines(text.substr(0, part.data() - text.data()));
}

Layout find_layout(std::string_view start, const fs::path& path, const Expectation& expectation) {
  const Division division = divide(start, expectation);
  Layout layout{.separator = division.separator[0],
                .stride = static_cast<int>(division.separator.size()),
                .keeps_empty_rows = expectation.keeps_empty_rows,
                .quotes = expectation.quotes};
  if (division.lines.empty()) return layout;

  const auto [first, is_header] = find_start(division, expectation);
  if (std::ssize(first->cells) > most_columns) {
    throw InputError("{} has {} columns, and the limit is {}", path.string(),
                     with_commas(std::ssize(first->cells)), with_commas(most_columns));
  }
  layout.header.columns = name_columns(*first, is_header, path, expectation);
  layout.header.likely_habits = layout.separator == ';' ? 0 : decimal_point;
  layout.header.has_names = is_header || !expectation.names.empty();
  layout.fields = first->fields;
  if (is_header) layout.header_cells = first->cells;

  // Some programs end each row with a separator, or the header alone.
  const auto ends_blank = [](const Line& line, size_t from) {
    return std::all_of(line.cells.begin() + static_cast<int64_t>(from), line.cells.end(),
                       [](const std::string& cell) { return cell.empty(); });
  };
  if (const Line* row = first + 1; is_header && row != std::to_address(division.lines.end())) {
    const size_t width = row->cells.size();
    const size_t common = std::min(width, first->cells.size());
    if (width == division.width && ends_blank(*row, common) && ends_blank(*first, common)) {
      layout.header.columns.resize(width);
      layout.header_cells.resize(width);
      layout.fields = row->fields;
    }
  }

  const auto line_of = [&](std::string_view part) { return 1 + count_lines_before(part, start); };
  for (const Line& title : std::span(division.lines.data(), first)) {
    layout.header.skipped.push_back(
        fmt::format("line {}, {}", line_of(title.text), excerpt(trim(title.text))));
  }
  const std::string_view body = first->text.substr(is_header ? first->text.size() : 0);
  layout.first_byte = body.data() - start.data();
  layout.first_line = line_of(body);
  return layout;
}

}  // namespace disttrain
