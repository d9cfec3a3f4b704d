#include <zlib.h>

#include <map>
#include <set>

#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

Job ratings(const TempFolder& folder, const std::string& path, const std::string& more = "") {
  return make_job(
      fmt::format(R"({{"model": "ncf", "dataset": {{"type": "ratings", "path": "{}"{}}}}})", path,
                  more),
      folder.path());
}

// User u has items 20u to 20u + 19, in that order of time. The lines run backwards.
std::string events(const std::string& pattern) {
  std::string text;
  for (int item = 199; item >= 0; --item) {
    text += fmt::format(fmt::runtime(pattern), item / 20 + 1, item + 1000, 5000 + item);
  }
  return text;
}

Batch whole(const Job& job, Split split, int64_t epoch = 1) {
  Batch batch;
  job.dataset->fill({split, {0, job.dataset->size(split)}, Random(epoch)}, batch);
  return batch;
}

TEST_CASE("ratings: the latest item is held out among 99 distinct items that are not the user's") {
  const TempFolder folder;
  folder.write("u.data", events("{}\t{}\t3\t{}\n") + "1\t1019\t3\t1\n");  // with a repeat
  const Job job = ratings(folder, ".", R"(, "validation": 0.5)");
  CHECK(job.dataset->size(Split::test) == 10);
  CHECK(job.dataset->size(Split::validation) == 5);
  CHECK(job.train_size() == (200 - 15) * 5);
  for (const Split split : {Split::test, Split::validation}) {
    const Batch batch = whole(job, split);
    CHECK(batch.inputs[1].ids == whole(job, split, 2).inputs[1].ids);
    for (int64_t start = 0; start < batch.rows(); start += 100) {
      const int64_t user = batch.inputs[0].ids[start];
      const auto items = std::span(batch.inputs[1].ids).subspan(start, 100);
      CHECK(items[0] == 20 * user + (split == Split::test ? 19 : 18));
      CHECK(std::set(items.begin(), items.end()).size() == 100);
      CHECK(std::ranges::count(items, user, [](int64_t item) { return item / 20; }) == 1);
    }
  }
}

TEST_CASE("ratings: training negatives are fresh and even and never a training item") {
  const TempFolder folder;
  folder.write("u.data", events("{}\t{}\t3\t{}\n"));
  const Job job = ratings(folder, "u.data", R"(, "negatives": 1000)");
  const Batch batch = whole(job, Split::train);
  std::map<int64_t, int> draws;
  int wrong = 0;
  for (int64_t row = 0; row < batch.rows(); ++row) {
    const int64_t user = batch.inputs[0].ids[row];
    const int64_t item = batch.inputs[1].ids[row];
    const bool trained_on = item / 20 == user && item % 20 != 19;
    wrong += trained_on == (batch.labels[row] == 1) ? 0 : 1;
    if (user == 3 && !trained_on) ++draws[item];
  }
  CHECK(wrong == 0);
  CHECK(draws.size() == 181);
  for (const auto& [item, count] : draws) CHECK(std::abs(count - 105) < 45);
  CHECK(batch.inputs[1].ids != whole(job, Split::train, 2).inputs[1].ids);
}

TEST_CASE("ratings: a file as people save it gives the same data") {
  const TempFolder folder;
  const auto checksum = [&](const std::string& text) {
    folder.write("events", text);
    return ratings(folder, "events").data.checksum;
  };
  const std::string plain = events("{}\t{}\t3\t{}\n");
  const std::string clean = checksum(plain);
  CHECK(checksum(events("{}::{}::3::{}\n")) == clean);
  CHECK(checksum("userId,movieId,rating,timestamp\n" + events("{},{},3.5,{}\n")) == clean);
  CHECK(checksum("\xEF\xBB\xBF" + events("{}\t{}\t3\t{}\r\n\r\n")) == clean);
  CHECK(checksum("My ratings, 2026\n;;\nTIMESTAMP;Movie ID;Rating;user_id\r" +
                 events("{2}; \"{1}\" ;3,5;{0}.0;\r")) == clean);
  CHECK(checksum("user,item,rating,time\n" + events("{},{},\"3,5\",{}\n")) == clean);
  gzFile packed = gzopen((folder / "packed").c_str(), "wb");
  gzputs(packed, plain.c_str());
  gzclose(packed);
  CHECK(ratings(folder, "packed").data.checksum == clean);
  fs::resize_file(folder / "packed", 200);
  check_contains(refusal([&] { ratings(folder, "packed"); }), "unexpected end of file");
}

TEST_CASE("ratings: a bad file is refused with its line") {
  const TempFolder folder;
  const auto fault = [&](const std::string& text) {
    folder.write("events", text);
    return refusal([&] { ratings(folder, "events"); });
  };
  check_contains(fault("1,2,3,4\n\n1,x,3,4\n"),
                 "events: line 3: column 2: expected a whole number");
  check_contains(fault("1,2,3,4\n1,2\n"), "line 2: expected 4 fields, but found 2");
  check_contains(fault("x,2,3,4\n1,2,3,4\n"), "line 1: column 1: \"x\" begins neither");
  check_contains(fault("user,item,rating,time\n1,2,3,5,4\n"),
                 "line 2: expected 4 fields, but found 5");
  check_contains(fault("user,item,rating,when\n1,2,3,4\n"), "no column is named timestamp");
  check_contains(fault(std::string("\xFF\xFE"
                                   "1\0,\0",
                                   6)),
                 "not UTF-8");
  check_contains(fault(""), "is empty");
  check_contains(fault("1,2,3,4\n"), "user 1 has every item");
  check_contains(refusal([&] { ratings(folder, "absent"); }), "job.json: dataset.path: ");
}

TEST_CASE("ratings: published negatives are kept unless they are repeats or the user's own") {
  const TempFolder folder;
  folder.write("a.train.rating", events("{}\t{}\t3\t{}\n"));
  folder.write("a.test.rating", "1\t1020\t3\t9\n");
  std::string negatives = "(1,1020)\t1020\t1000\t1100";
  for (int item = 1100; item < 1196; ++item) negatives += fmt::format("\t{}", item);
  folder.write("a.test.negative", negatives);
  const std::vector<int64_t> items = whole(ratings(folder, "."), Split::test).inputs[1].ids;
  REQUIRE(items.size() == 100);
  CHECK(std::set(items.begin(), items.end()).size() == 100);
  CHECK(std::ranges::min(items) == 20);
  CHECK(std::ranges::count_if(items, [](int64_t item) { return item >= 100 && item < 196; }) == 96);
}

}  // namespace
}  // namespace disttrain::testing
