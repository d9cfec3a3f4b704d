#include "datasets/events.h"

#include <algorithm>
#include <cmath>

#include "core/pipeline.h"
#include "core/text.h"
#include "data/id_list.h"
#include "datasets/usual_names.h"
#include "features/validation.h"

namespace disttrain {
namespace {

// Then its columns are MovieLens's: user, item, rating, time.
bool is_headerless(const Table& table) { return !table.has_names() && table.has("column_2"); }

std::vector<int32_t> number_cells(const Cells& cells, StringIndex& ids) {
  return cells.map(
      [&](int32_t code) { return cells.is_missing(code) ? -1 : ids.add(cells.id(code)); });
}

bool holds_dates(const Table& table, const std::string& column) {
  const Cells cells = table.read(table.blocks()[0], column);
  const auto dated = cells.map(
      [&](int32_t code) { return static_cast<uint8_t>(read_date(cells.text(code)).any()); });
  return 2 * std::ranges::count(dated, 1) > std::ssize(dated);
}

}  // namespace

void EventOptions::declare(Options& options) {
  options.add("user", user, "The column of users. By default, one with a name such as user_id.");
  options.add("item", item, "The column of items. By default, one with a name such as item_id.");
  options.add("time", time,
              "The column of dates or numbers that orders the events. By default, one with a name "
              "such as timestamp, or the only one of dates.");
}

Expectation EventOptions::expectation() const {
  return {.header = Expectation::Header::optional,
          .anchors = user.empty() ? usual::user : Words{user}};
}

std::string EventLog::time_column(const Table& table) const {
  if (options_.time.empty() && is_headerless(table) && table.has("column_4")) return "column_4";
  std::string named = table.find("time", options_.time, usual::time, /*needed=*/false);
  if (!named.empty()) return named;
  Words likely = table.columns();
  std::erase_if(likely, [&](const std::string& column) {
    return column.find("timestamp") == std::string::npos && !holds_dates(table, column);
  });
  if (likely.size() > 1)
    throw OptionError("time", "in {} this could be {}: name one", table.name(), list_some(likely));
  return likely.empty() ? "" : likely[0];
}

std::span<Event> EventLog::read_events(const Table& table, std::span<const Split> splits,
                                       const std::string& time) {
  const bool by_place = is_headerless(table);
  if (by_place && options_.user.empty() && table.columns().size() > 4) {
    throw OptionError(
        "columns", "{} has no header, and more columns than user, item, rating and time: name them",
        table.name());
  }
  const std::string user = by_place && options_.user.empty()
                               ? "column_1"
                               : table.find("user", options_.user, usual::user);
  const std::string item = by_place && options_.item.empty()
                               ? "column_2"
                               : table.find("item", options_.item, usual::item);
  if (user == item) throw OptionError("item", "the user's column is {} too", user);

  const std::span<Event> events = arrays_.scratch<Event>(table.rows());
  int64_t count = 0;
  std::string first_gap;
  const auto read_times = [&](int64_t index) {
    const Table::Block& block = table.blocks()[index];
    if (time.empty()) return std::pair(&block, std::vector<double>());
    const Cells cells = table.read(block, time);
    return std::pair(&block, cells.map([&](int32_t code) { return cells.date_or_number(code); }));
  };
  map_in_order(std::ssize(table.blocks()), read_times, [&](const auto& read) {
    const auto& [block, times] = read;
    const std::vector<int32_t> users = number_cells(table.read(*block, user), users_);
    const std::vector<int32_t> items = number_cells(table.read(*block, item), items_);
    for (int64_t row = 0, number = block->rows.begin; number < block->rows.end; ++row, ++number) {
      if (users[row] < 0 || items[row] < 0) {
        if (first_gap.empty())
          first_gap = table.read(*block, users[row] < 0 ? user : item).where_row(row);
        continue;
      }
      const double when = times.empty() ? static_cast<double>(number) : times[row];
      if (std::isnan(when))
        throw InputError("{} is no time, so the user's latest event is not known",
                         table.read(*block, time).where_row(row));
      events[count++] = {users[row], items[row], when,
                         !splits.empty() && splits[number] == Split::validation};
    }
  });
  if (count == 0 && table.rows() > 0)
    throw InputError("{} is empty, and no row has both a user and an item", first_gap);
  if (count < table.rows()) {
    arrays_.warn(fmt::format("left out {} with no user or no item. The first is at {}",
                             counted(table.rows() - count, "row"), first_gap));
  }
  if (!splits.empty() && !by_place)
    arrays_.note(fmt::format("events    user {}, item {}, time {}", user, item,
                             time.empty() ? "by row" : time));
  return events.first(count);
}

void EventLog::read(const Table& table, const Holdout& holdout) {
  if (table.rows() == 0) throw InputError("{} has no events", table.name());
  const std::span<Split> splits = arrays_.scratch<Split>(table.rows());
  for (const Table::Block& block : table.blocks())
    std::ranges::fill(block.rows.of(splits), table.file_of(block).split);
  const std::string time = time_column(table);
  Holdout own = holdout;  // a file with no header has no name for its times
  if (!own.validation.time.empty() && time == "column_4" &&
      !table.has(column_key(own.validation.time)))
    own.validation.time = time;
  hold_out_by_column(table, own, splits, arrays_);
  events_ = read_events(table, splits, time);
  if (time.empty()) {
    arrays_.warn(
        fmt::format("{} has no column of times, so later rows count as later events. If it has "
                    "one, name it in dataset.time",
                    table.name()));
  }
}

void EventLog::read_tests(const Table& table) {
  std::vector<bool> tested;
  for (const Event& event : read_events(table, {}, "")) {
    tested.resize(users_.size());
    if (tested[event.user])
      throw InputError("{}: user {} has two test items", table.name(), excerpt(users_[event.user]));
    tested[event.user] = true;
    tests_.push_back({event.user, event.item});
  }
}

// Each line is "(user,item)" and then the negatives, in the order of the test file.
void EventLog::read_negatives(const Table& table) {
  if (table.rows() != std::ssize(tests_) || std::ssize(table.columns()) != ranking_candidates) {
    throw InputError("{}: expected {} lines of {} fields, but found {} of {}", table.name(),
                     tests_.size(), ranking_candidates, table.rows(), table.columns().size());
  }
  for (const Table::Block& block : table.blocks()) {
    const std::span<PublishedTest> tests = block.rows.of(std::span(tests_));
    const Cells pairs = table.read(block, table.columns()[0]);
    for (int64_t row = 0; row < std::ssize(tests); ++row) {
      const std::string pair =
          fmt::format("({},{})", users_[tests[row].user], items_[tests[row].item]);
      if (pairs.text(pairs.codes()[row]) != pair)
        throw InputError("{} is not the test pair {}", pairs.where_row(row), pair);
    }
    for (const std::string& column : std::span(table.columns()).subspan(1)) {
      const std::vector<int32_t> items = number_cells(table.read(block, column), items_);
      for (size_t row = 0; row < tests.size(); ++row) {
        if (items[row] >= 0) tests[row].negatives.push_back(items[row]);
      }
    }
  }
}

void EventLog::write(const Holdout& holdout, const Arrays* earlier) {
  const IdRows users = number_ids(users_, "user", nullptr, arrays_.remarks());
  const IdRows items = number_ids(items_, "item", nullptr, arrays_.remarks());
  const auto renumber = [&](auto& event) {
    event.user = users.rows[event.user];
    event.item = items.rows[event.item];
  };
  std::ranges::for_each(events_, renumber);
  for (PublishedTest& test : tests_) {
    renumber(test);
    for (int32_t& item : test.negatives) item = items.rows[item];
  }
  // A published split keeps its paper's protocol, in which training knows nothing of the test file.
  write_interactions(
      {events_, users_.size(), items_.size(), tests_, /*avoids_held_out=*/tests_.empty()}, holdout,
      arrays_);
  write_event_ids(users.ids, "user", arrays_, earlier);
  write_event_ids(items.ids, "item", arrays_, earlier);
}

void write_event_ids(const StringIndex& ids, const std::string& name, ArrayWriter& arrays,
                     const Arrays* earlier) {
  if (earlier == nullptr) return write_ids(arrays, name, ids);
  IdRows extended = number_ids(ids, name, earlier, arrays.remarks());
  write_ids(arrays, name, extended.ids);
  arrays.add(name + "_rows", std::move(extended.rows));
}

}  // namespace disttrain
