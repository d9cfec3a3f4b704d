#include "features/validation.h"

#include <algorithm>
#include <cmath>

#include "core/random.h"
#include "core/text.h"
#include "features/training_rows.h"

namespace disttrain {
namespace {

using IsHeld = std::function<bool(const Cells&, int32_t code)>;

double time_of(const Cells& cells, int32_t code) {
  const double time = cells.date_or_number(code);
  if (std::isnan(time)) cells.fail(code, "is no time, so the row's side of the cut is not known");
  return time;
}

IsHeld from_given_time(const std::string& from) {
  const std::optional<double> number = read_number(from).first;
  const Readings date = read_date(from);
  if (!number && (!date.first || date.first != date.second)) {
    throw OptionError("validation.from",
                      "expected a number, or a date such as 2024-12-31, but got {}", excerpt(from));
  }
  const double seconds = number ? date_from_number(*number) : date.first.value_or(0);
  return [=](const Cells& cells, int32_t code) {
    const double time = time_of(cells, code);
    return number && read_number(cells.text(code)).any() ? time >= *number
                                                         : cells.date(code) >= seconds;
  };
}

// Rows with the same time stay together.
IsHeld latest_share(const TrainingRows& rows, const std::string& column, const Validation& choice) {
  const std::vector<double> times = rows.sorted_sample(column, time_of);
  const auto cut = times.empty()
                       ? times.end()
                       : std::upper_bound(times.end() - choice.wanted_count(std::ssize(times)),
                                          times.end(), times[0]);
  return [start = cut == times.end() ? INFINITY : *cut](const Cells& cells, int32_t code) {
    return time_of(cells, code) >= start;
  };
}

// The groups with the lowest hashes, so that most keep their side as the data changes.
IsHeld share_of_groups(const TrainingRows& rows, const std::string& column,
                       const Holdout& holdout) {
  const auto hash = [random = Random(holdout.seed)["groups"]](std::string_view id) {
    return random[static_cast<int64_t>(Checksum::hash(id))].bits();
  };
  StringIndex groups;
  std::vector<uint64_t> hashes;
  rows.for_each_value(column, [&](const Cells& cells, int32_t code, int64_t) {
    const std::string_view id = cells.id(code);
    if (!id.empty() && groups.add(id) == std::ssize(hashes)) hashes.push_back(hash(id));
  });
  std::ranges::sort(hashes);
  const uint64_t limit =
      hashes.empty() ? 0 : hashes[holdout.validation.wanted_count(std::ssize(hashes))];
  return [=](const Cells& cells, int32_t code) {
    return !cells.is_missing(code) && hash(cells.id(code)) < limit;
  };
}

}  // namespace

bool hold_out_by_column(const Table& table, const Holdout& holdout, std::span<Split> splits,
                        ArrayWriter& arrays) {
  const Validation& choice = holdout.validation;
  if (choice.column().empty()) return false;
  const std::string key = choice.time.empty() ? "validation.group" : "validation.time";
  const std::string column = table.find(key, choice.column());
  std::ranges::replace(splits, Split::validation, Split::none);
  const TrainingRows rows{table, splits};
  const IsHeld is_held = choice.time.empty()   ? share_of_groups(rows, column, holdout)
                         : choice.from.empty() ? latest_share(rows, column, choice)
                                               : from_given_time(choice.from);
  int64_t held = 0;
  for (const Table::Block& block : table.blocks()) {
    if (!rows.has_any(block)) continue;
    const Cells cells = table.read(block, column);
    std::vector<std::optional<bool>> by_code(cells.distinct());
    for (int64_t row = block.rows.begin; row < block.rows.end; ++row) {
      if (splits[row] != Split::train) continue;
      const int32_t code = cells.codes()[row - block.rows.begin];
      if (!by_code[code]) by_code[code] = is_held(cells, code);
      if (by_code[code] == false) continue;
      splits[row] = Split::validation;
      ++held;
    }
  }
  if (held == 0 || std::ranges::find(splits, Split::train) == splits.end()) {
    throw OptionError(key, "dividing by {} holds out {} of the rows", column,
                      held == 0 ? "none" : "all");
  }
  arrays.note(fmt::format("held out  {} by {}", counted(held, "row"), column));
  return true;
}

}  // namespace disttrain
