

#include <map>
#include <set>

#include "tests/support/arrow_files.h"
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

TEST_CASE("ratings: training negatives are fresh and even and never the user's own") {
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
    wrong += (batch.labels[row] == 1 ? trained_on : item / 20 != user) ? 0 : 1;
    if (user == 3 && !trained_on) ++draws[item];
  }
  CHECK(wrong == 0);
  CHECK(draws.size() == 180);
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
  write_compressed(folder / "packed", plain, "gzip");
  CHECK(ratings(folder, "packed").data.checksum == clean);
  fs::resize_file(folder / "packed", 200);
  check_contains(refusal([&] { ratings(folder, "packed"); }), "Truncated");
}

TEST_CASE("ratings: a bad file is refused with its line") {
  const TempFolder folder;
  const auto fault = [&](const std::string& text) {
    folder.write("events", text);
    return refusal([&] { ratings(folder, "events"); });
  };
  check_contains(fault("1,2,3,4\n\n1,2,3,x\n"),
                 "events: line 3: column 4: \"x\" is neither a date nor a number");
  check_contains(fault("1,2,3,4\n1,3,3,4\n1,2\n"), "line 3: expected 4 fields, but found 2");
  check_contains(fault("user,item,rating,time\n1,2,3,5,4\n"),
                 "line 2: expected 4 fields, but found 5");
  check_contains(fault("user,item,time\n1,2,\n"), "line 2: column 3 (time): \"\" is no time");
  check_contains(fault("user,item\n1.23457E+19,2\n"), "a spreadsheet or a float has rounded");
  check_contains(fault("who,what\na,b\n"), "dataset.user: name this column");
  check_contains(fault("1,2,3,4,5\n"), "name them");
  check_contains(fault(std::string("\xFF\xFE"
                                   "1\0,\0",
                                   6)),
                 "not UTF-8");
  check_contains(fault(""), "has no events");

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

constexpr const char* purchases = R"(Shopper,Bought,When,Basket
zoe,tea,2024-01-03,1
zoe,jam,2024-01-01,2
zoe,tea,2024-01-02,2
zoe,oil,2024-02-09,3
zoe,rye,2024-02-01,3
18446744073709551617,jam,2024-01-05,4
18446744073709551617,tea,2024-01-04,4
18446744073709551616,figs,2024-02-03,5
,tea,2024-01-01,6
)";

// Each list's user and true item.
Words held_out(const Job& job, Split split) {
  const Batch batch = whole(job, split);
  Words pairs;
  for (int64_t row = 0; row < batch.rows(); row += 100) {
    pairs.push_back(ids_of(job, "user")[batch.inputs[0].ids[row]] + " " +
                    ids_of(job, "item")[batch.inputs[1].ids[row]]);
  }
  return pairs;
}

TEST_CASE("ratings: any table of events with string ids and repeats and no rating") {
  const TempFolder folder;
  folder.write("log.csv", purchases);
  const std::string columns = R"(, "user": "shopper", "item": "Bought")";
  const Job job = ratings(folder, "log.csv", columns);
  CHECK(ids_of(job, "user") == Words{"zoe", "18446744073709551616", "18446744073709551617"});
  CHECK(held_out(job, Split::test) == Words{"zoe oil", "18446744073709551617 jam"});
  CHECK(job.train_size() == 5 * 5);
  check_contains(remarks_of(job), "warning: left out 1 row with no user or no item");

  const Job cut = ratings(folder, "log.csv",
                          columns + R"(, "validation": {"time": "when", "from": "2024-02-01"})");
  CHECK(cut.train_size() == 4 * 5);
  CHECK(held_out(cut, Split::validation) == Words{"zoe rye"});
  CHECK(held_out(cut, Split::test) == Words{"zoe oil"});

  folder.write("more.csv", "when,bought,shopper\n2024-03-01,figs,zoe\n");
  const Job listed = ratings(folder, "log.csv", columns + R"(, "validation": "more.csv")");
  CHECK(held_out(listed, Split::validation) == Words{"zoe figs"});
  const Batch batch = whole(listed, Split::train);  // zoe now has every item
  for (int64_t row = 0; row < batch.rows(); ++row)
    CHECK((batch.inputs[0].ids[row] != 0 || batch.labels[row] != 0));
}

TEST_CASE("ratings: a list of all items leaves out the user's own") {
  const TempFolder folder;
  folder.write("u.data", events("{}\t{}\t3\t{}\n"));
  Batch batch;
  ratings(folder, "u.data", R"(, "rank_all_items": true)")
      .dataset->fill({.split = Split::test, .positions = {2, 3}, .all_items = true}, batch);
  CHECK(batch.inputs[1].ids[0] == 59);
  CHECK(std::ranges::count(batch.labels, 1) == 1);
  CHECK(std::ranges::count(batch.labels, 0) == 180);
  for (int64_t row = 1; row < batch.rows(); ++row)
    CHECK((batch.labels[row] == 0) == (batch.inputs[1].ids[row] / 20 != 2));
}

}  // namespace
}  // namespace disttrain::testing
