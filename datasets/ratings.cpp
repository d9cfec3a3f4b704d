#include <algorithm>
#include <optional>

#include "core/log.h"
#include "core/text.h"
#include "data/interactions.h"
#include "datasets/catalogue.h"
#include "datasets/delimited_file.h"

namespace disttrain {
namespace {

struct Columns {
  size_t user = 0;
  size_t item = 1;
  std::optional<size_t> time{};
  size_t count = 3;  // a longer line has its columns out of place
};

std::optional<size_t> find_column(const DelimitedFile& header,
                                  std::initializer_list<std::string_view> names) {
  std::optional<size_t> found;
  for (size_t column = 0; column < header.size(); ++column) {
    std::string name = lower_case(header[column]);
    std::erase_if(name, [](char c) { return c == '_' || c == ' ' || c == '-'; });
    if (std::ranges::count(names, name) == 0) continue;
    if (found) {
      header.fail(fmt::format("the columns {} and {} mean the same; keep one",
                              excerpt(header[*found]), excerpt(header[column])));
    }
    found = column;
  }
  return found;
}

// Leaves `file` on its first event. Lines above a header are a title; nothing else is skipped.
Columns read_layout(DelimitedFile& file, const fs::path& path) {
  std::string opening;  // what is wrong with the first line, unless a header follows
  while (file.next()) {
    if (file.size() >= 2 && file.is_integer(0) && file.is_integer(1)) {
      if (!opening.empty()) break;
      if (file.size() > 4) file.fail("without a header, the columns are user, item, rating, time");
      return file.size() == 4 ? Columns{.time = 3, .count = 4} : Columns{};
    }
    const auto user = find_column(file, {"userid", "user"});
    const auto item = find_column(file, {"movieid", "itemid", "movie", "item"});
    if (!user || !item) {
      if (opening.empty()) {
        const size_t column = file.size() > 1 && file.is_integer(0) ? 1 : 0;
        opening = fmt::format("line {}: column {}: {}", file.line_number(), column + 1,
                              excerpt(file[column]));
      }
      file.forget_separator();
      continue;
    }
    const Columns columns{*user, *item, find_column(file, {"timestamp", "time"}), file.size()};
    const size_t known = 2 + (find_column(file, {"rating"}) ? 1 : 0);
    if (!columns.time && file.size() > known) {
      file.fail("no column is named timestamp, so each user's latest item is not known");
    }
    if (!file.next()) throw InputError("{} has a header but no events", path.string());
    return columns;
  }
  if (opening.empty()) throw InputError("{} is empty", path.string());
  throw InputError(
      "{}: {} begins neither an event (whole-number user and item ids) nor a header (userId and "
      "movieId, or user and item)",
      path.string(), opening);
}

std::vector<Event> read_events(const fs::path& path) {
  DelimitedFile file(path);
  const Columns columns = read_layout(file, path);
  const size_t needed = 1 + std::max({columns.user, columns.item, columns.time.value_or(0)});
  if (!columns.time)
    log::warning("{} has no times, so later lines count as later events", path.string());
  std::vector<Event> events;
  do {
    if (file.size() < needed || file.size() > columns.count) file.expect_size(columns.count);
    events.push_back({file.integer(columns.user), file.integer(columns.item),
                      columns.time ? file.integer(*columns.time) : std::ssize(events)});
  } while (file.next());
  return events;
}

// Each line is "(user,item)" and then the negatives, in the order of the test file.
void read_negatives(const fs::path& path, std::vector<PublishedTest>& tests) {
  DelimitedFile file(path);
  for (PublishedTest& test : tests) {
    const std::string pair = fmt::format("({},{})", test.user, test.item);
    if (!file.next() || file[0] != pair) file.fail("expected the test pair " + pair);
    file.expect_size(ranking_candidates);
    for (size_t column = 1; column < file.size(); ++column) {
      test.negatives.push_back(file.integer(column));
    }
  }
  if (file.next()) file.fail("there are more lines here than test items");
}

class RatingsReader : public Reader {
 public:
  void declare(Options& options) override {
    options.add("path", path_, "A file of events, or a folder that holds one or a split.")
        .required = true;
    declare_negatives(options, negatives_);
    holdout_.declare(options);
  }

  // The events; then, for a published split, its test items and perhaps their negatives.
  std::vector<fs::path> sources() const override {
    expect_exists(path_);
    if (!fs::is_directory(path_)) return {path_};
    if (const fs::path train = file_ending(path_, ".train.rating"); !train.empty()) {
      std::vector<fs::path> files{train, file_ending(path_, ".test.rating")};
      if (files[1].empty()) throw OptionError("path", "{} has no *.test.rating", path_.string());
      const fs::path negatives = file_ending(path_, ".test.negative");
      if (!negatives.empty()) files.push_back(negatives);
      return files;
    }
    for (const char* name : {"u.data", "ratings.dat", "ratings.csv"}) {
      if (const fs::path file = file_ending(path_, name); !file.empty()) return {file};
    }
    throw OptionError("path", "{} has no u.data, ratings.dat, ratings.csv or *.train.rating",
                      path_.string());
  }

  void parse(ArrayWriter& arrays) const override {
    const std::vector<fs::path> files = sources();
    Interactions data{.events = read_events(files[0])};
    if (files.size() > 1) {
      for (const Event& event : read_events(files[1])) {
        data.published.push_back({event.user, event.item});
      }
    }
    if (files.size() > 2) read_negatives(files[2], data.published);
    write_interactions(std::move(data), holdout_, arrays);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return open_interactions(arrays, negatives_);
  }

 private:
  fs::path path_;
  int64_t negatives_ = 4;
  Holdout holdout_;
};

}  // namespace

std::unique_ptr<Reader> make_ratings_reader() { return std::make_unique<RatingsReader>(); }

}  // namespace disttrain
