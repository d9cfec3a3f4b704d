#include <algorithm>

#include "datasets/catalogue.h"
#include "datasets/events.h"
#include "table/folders.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

class RatingsReader : public Reader {
 public:
  void declare(Options& options) override {
    options
        .add("path", path_,
             "A file, glob or folder of events; a MovieLens folder; or a published split.")
        .required = true;
    columns_.declare(options);
    ranking_.declare(options);
    holdout_.declare(options);
    conventions_.declare(options);
  }

  void check() const override { conventions_.check(); }

  std::vector<fs::path> sources() const override {
    std::vector<Remark> unused;
    std::vector<fs::path> paths = paths_of(event_files(unused));
    std::ranges::copy(published_files(), std::back_inserter(paths));
    return paths;
  }

  void parse(ArrayWriter& arrays, const Arrays* earlier) const override {
    const auto table_of = [&](const std::vector<TableFile>& files, const Expectation& expectation) {
      return Table(files, conventions_, expectation, arrays.remarks());
    };
    EventLog log(columns_, arrays);
    log.read(table_of(event_files(arrays.remarks()), columns_.expectation()), holdout_);
    const std::vector<fs::path> published = published_files();
    if (!published.empty()) log.read_tests(table_of({{published[0]}}, columns_.expectation()));
    if (published.size() > 1) {
      log.read_negatives(
          Table({{published[1]}}, {}, {.header = Expectation::Header::none}, arrays.remarks()));
    }
    log.write(holdout_, earlier);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return open_interactions(arrays, ranking_);
  }

  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override {
    return open_raw_events(columns_, conventions_, request);
  }

  Words options_of_open() const override { return RankingOptions::names(); }

 private:
  std::vector<TableFile> event_files(std::vector<Remark>& remarks) const {
    std::vector<TableFile> files;
    for (const char* name : {".train.rating", "u.data", "ratings.dat", "ratings.csv"}) {
      const std::vector<fs::path> found = files_ending(path_, name);
      const bool is_one_of_many =
          name[0] != '.' && !found.empty() && !found[0].filename().string().starts_with(name);
      if (files.empty() && !found.empty() && !is_one_of_many) files = {{file_ending(path_, name)}};
    }
    if (!files.empty()) refuse_namesakes(files[0].path);
    if (files.empty()) files = find_parts(path_, "path", remarks);
    if (std::erase_if(files, [](const TableFile& file) { return file.split == Split::test; }) > 0) {
      remarks.push_back({true,
                         "the test files are not read: each user's latest event is the test. "
                         "`disttrain eval RUN FILE` scores others"});
    }
    if (const fs::path& held = holdout_.validation.path; !held.empty())
      hold_out(files, find_tables(held, "validation"), Split::validation, "validation");
    return files;
  }

  // A published folder's other tables are about other things, but these may be more events.
  void refuse_namesakes(const fs::path& chosen) const {
    const auto is_ratings = [](const fs::path& path) {
      return path.filename().string().starts_with("ratings");
    };
    for (const fs::path& other : entries_of(path_)) {
      if (!is_ratings(chosen) || !is_ratings(other) ||
          uncompressed_name(other) == uncompressed_name(chosen))
        continue;
      throw OptionError("path", "{} has both {} and {}: name one, or all with a glob",
                        path_.string(), chosen.filename().string(), other.filename().string());
    }
  }

  // A split's test items, and perhaps their negatives.
  std::vector<fs::path> published_files() const {
    if (file_ending(path_, ".train.rating").empty()) return {};
    const fs::path tests = file_ending(path_, ".test.rating");
    if (tests.empty()) throw OptionError("path", "{} has no *.test.rating", path_.string());
    const fs::path negatives = file_ending(path_, ".test.negative");
    return negatives.empty() ? std::vector{tests} : std::vector{tests, negatives};
  }

  fs::path path_;
  EventOptions columns_;
  RankingOptions ranking_;
  Holdout holdout_;
  Conventions conventions_;
};

}  // namespace

std::unique_ptr<Reader> make_ratings_reader() { return std::make_unique<RatingsReader>(); }

}  // namespace disttrain
