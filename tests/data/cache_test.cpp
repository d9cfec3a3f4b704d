#include "data/cache.h"

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

TEST_CASE("cache: data is parsed once and again when stale or damaged") {
  const TempFolder folder;
  const fs::path source = folder.write("u.data", "1 1 5 1\n1 2 5 2\n2 3 5 1\n");
  const auto data = [&] {
    return make_job(R"({"model": "ncf", "dataset": {"type": "ratings", "path": "u.data"}})",
                    folder.path())
        .data;
  };
  const ParsedData first = data();
  const fs::path file = first.arrays->path();
  const auto written = fs::last_write_time(file);
  CHECK(fs::last_write_time(data().arrays->path()) == written);

  flip_byte(file, 9);
  CHECK(Checksum::of_file(data().arrays->path()) == first.checksum);

  // Neither the size nor the modification time gives this change away.
  const auto modified = fs::last_write_time(source);
  folder.write("u.data", "1 1 5 3\n1 2 5 2\n2 3 5 1\n");
  fs::last_write_time(source, modified);
  CHECK(data().checksum != first.checksum);
}

// Each parsed file of the cache, and when it was written.
std::map<fs::path, fs::file_time_type> parsed_files() {
  std::map<fs::path, fs::file_time_type> found;
  for (const auto& entry : fs::directory_iterator(cache_folder() / "data")) {
    const fs::path content = entry.path() / "content";
    if (entry.is_directory() && entry.path().filename().string().starts_with("file-"))
      found[content] = fs::last_write_time(content);
  }
  return found;
}

std::string day(int number) {
  std::string text = "x,label\n";
  for (int row = 0; row < 2000; ++row) text += fmt::format("{}.{},{}\n", number, row, row % 2);
  return text;
}

Job train_on(const TempFolder& folder, const std::string& path) {
  return make_job(
      fmt::format(R"({{"model": "mlp", "dataset": {{"type": "table", "path": "{}"}}}})", path),
      folder.path());
}

TEST_CASE("cache: a rolling window parses the new day alone and a damaged one again") {
  const TempFolder folder;
  for (const int number : {1, 2, 3}) folder.write(fmt::format("{}.csv", number), day(number));
  train_on(folder, "*.csv");
  const auto before = parsed_files();
  fs::remove(folder / "1.csv");
  folder.write("4.csv", day(4));
  const std::string checksum = train_on(folder, "*.csv").data.checksum;
  CHECK(parsed_files().size() == before.size() + 1);
  CHECK(std::ranges::includes(parsed_files(), before));

  for (const auto& [file, time] : parsed_files()) flip_byte(file, 9000);
  CHECK(train_on(folder, "[234].csv").data.checksum == checksum);
}

TEST_CASE("cache: the least recently used entries go at the limit and open data is unharmed") {
  const TempFolder folder;
  ::setenv("DISTTRAIN_CACHE_GB", "0.0002", 1);
  std::vector<Job> jobs;
  for (int number = 0; number < 8; ++number) {
    folder.write(fmt::format("{}.csv", number), day(number));
    jobs.push_back(train_on(folder, fmt::format("{}.csv", number)));
  }
  ::setenv("DISTTRAIN_CACHE_GB", "much", 1);
  check_contains(refusal([&] { train_on(folder, "0.csv"); }), "DISTTRAIN_CACHE_GB");
  ::unsetenv("DISTTRAIN_CACHE_GB");
  uintmax_t total = 0;
  for (const auto& entry : fs::recursive_directory_iterator(cache_folder() / "data"))
    total += entry.is_regular_file() ? entry.file_size() : 0;
  CHECK(total <= 200'000);
  CHECK(total > 100'000);
  CHECK(fs::exists(jobs.back().data.arrays->path()));
  CHECK_FALSE(fs::exists(jobs[0].data.arrays->path()));
  CHECK(std::ranges::count(whole(jobs[0], Split::train).labels, 1) > 800);
}

}  // namespace
}  // namespace disttrain::testing
