#pragma once

#include "data/interactions.h"
#include "data/raw_input.h"
#include "table/table.h"

namespace disttrain {

// The columns that the user names, if any.
struct EventOptions {
  std::string user;
  std::string item;
  std::string time;

  void declare(Options& options);
  Expectation expectation() const;
};

// Reads events from tables, and numbers their users and items.
class EventLog {
 public:
  EventLog(EventOptions options, ArrayWriter& arrays)
      : options_(std::move(options)), arrays_(arrays) {}

  void read(const Table& table, const Holdout& holdout);
  // Each user's test item, and then perhaps its negatives, from a published split.
  void read_tests(const Table& table);
  void read_negatives(const Table& table);

  void write(const Holdout& holdout, const Arrays* earlier);

 private:
  // Without times, the order of the rows stands for them.
  std::span<Event> read_events(const Table& table, std::span<const Split> splits,
                               const std::string& time);
  std::string time_column(const Table& table) const;

  EventOptions options_;
  ArrayWriter& arrays_;
  StringIndex users_;
  StringIndex items_;
  std::span<Event> events_;
  std::vector<PublishedTest> tests_;
};

// Adds the list of `name` ids, which are sorted, and under a warm start their rows.
void write_event_ids(const StringIndex& ids, const std::string& name, ArrayWriter& arrays,
                     const Arrays* earlier);

std::unique_ptr<RawInput> open_raw_events(const EventOptions& options, Conventions conventions,
                                          const RawRequest& request);

}  // namespace disttrain
