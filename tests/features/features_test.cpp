#include <cmath>
#include <set>

#include "features/words.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// The test part of a table, which is in order.
struct Encoded {
  Encoded(const std::string& train, const std::string& test, const std::string& options)
      : folder(train) {
    folder.write("test.csv", test);
    folder.write("known.txt", "z\r\nb\r\n");
    job = std::make_unique<Job>(
        folder.job(R"("test_path": "test.csv")" + (options.empty() ? "" : ", " + options)));
    batch = whole(*job, Split::test);
  }

  const Column& operator[](const std::string& name) const {
    const std::vector<Input>& inputs = job->graph.signature.inputs;
    return batch.inputs.at(std::ranges::find(inputs, name, &Input::name) - inputs.begin());
  }

  TableFolder folder;
  std::unique_ptr<Job> job;
  Batch batch;
};

using Ids = std::vector<int64_t>;

TEST_CASE("features: numbers are fitted on the training part alone and may be missing") {
  const char* train = "x,flag,label\n1,0,0\n3,1,1\n,1,0\n";
  const char* test = "x,flag,label\n1000,1,0\nNA,0,1\n";
  CHECK(std::ranges::equal(Encoded(train, test, "")["features"].values,
                           std::vector{998, 0, 1, 0, 1, 0}));
  CHECK(std::ranges::equal(
      Encoded(train, test, R"("transforms": {"X": {"normalize": false}})")["features"].values,
      std::vector{1000, 0, 1, 2, 1, 0}));
  const Encoded logs(train, test,
                     R"("transforms": {"x": {"log": true}, "*": {"normalize": false}})");
  CHECK(logs["features"].values[0] == doctest::Approx(std::log(1001)));

  const std::string large = rows_of(
      "x,label", 100, [](int i) { return fmt::format("1700000000000.{},{}", i % 2 * 5, i % 2); });
  CHECK(std::ranges::equal(Encoded(large, "x,label\n1700000000000.5,0\n", "")["features"].values,
                           std::vector{1}));
}

TEST_CASE("features: buckets") {
  const std::string train =
      rows_of("x,label", 100, [](int i) { return fmt::format("{},{}", i, i % 2); });
  const char* test = "x,label\n-5,0\n24,0\n25,0\n99,0\n,0\n";
  CHECK(Encoded(train, test, R"("transforms": {"x": {"buckets": 4}})")["column.x"].ids ==
        Ids{2, 2, 3, 5, 0});
  CHECK(Encoded(train, test, R"("transforms": {"x": {"boundaries": [-1, 24]}})")["column.x"].ids ==
        Ids{2, 4, 4, 4, 0});
}

TEST_CASE("features: lookup by vocabulary or count or hash") {
  const char* train = "c,label\nb,0\nb,1\nb,0\na,1\na,0\nrare,1\n";
  const char* test = "c,label\na,0\nb,0\nrare,0\nz,0\n,0\nz,1\n";
  const auto ids = [&](const std::string& transform) {
    return Encoded(train, test, R"("transforms": {"c": {)" + transform + "}}")["column.c"].ids;
  };
  CHECK(ids("") == Ids{2, 3, 1, 1, 0, 1});
  CHECK(ids(R"("min_count": 1)") == Ids{2, 3, 4, 1, 0, 1});
  CHECK(ids(R"("max_size": 1)") == Ids{1, 2, 1, 1, 0, 1});
  CHECK(ids(R"("vocabulary": "known.txt")") == Ids{1, 3, 1, 2, 0, 2});
  const Ids hashed = ids(R"("hash": 1000)");
  CHECK(std::set(hashed.begin(), hashed.end()).size() == 5);
  CHECK(hashed[3] == hashed[5]);
  CHECK(std::ranges::max(hashed) < 1002);
}

TEST_CASE("features: lists and crosses and parts of dates") {
  const std::string header = "tags,a,b,at,label\n";
  const Encoded encoded(
      header + "p|q,u,1,2024-01-01 10:00,0\nq|p|r,v,9,2024-03-05 10:00,1\n",
      header + "q|new|q,u,1,2024-12-29 23:59,0\n,u,9,,0\np,v,1,2024-01-01,1\np,u,0,2024-01-01,1\n",
      R"("crosses": [["a", "b"]], "transforms": {"at": {"parts": ["month", "weekday", "hour", "day", "year"]}})");
  CHECK(encoded["column.tags"].ids == Ids{3, 1, 3, 2, 2});
  CHECK(encoded["column.tags"].offsets == Ids{0, 3, 3, 4, 5});
  const Ids& crossed = encoded["column.a_x_b"].ids;
  CHECK(std::set(crossed.begin(), crossed.end()).size() == 3);
  CHECK(crossed[0] == crossed[3]);  // 0 and 1 are in one bucket
  for (const auto& [part, value] :
       {std::pair{"year", 124}, {"month", 11}, {"day", 28}, {"weekday", 6}, {"hour", 23}}) {
    CHECK(encoded[std::string("column.at.") + part].ids[0] == 2 + value);
    CHECK(encoded[std::string("column.at.") + part].ids[1] == 0);
  }
}

TEST_CASE("features: roles are inferred and printed and yield to names and patterns") {
  const TableFolder folder(
      rows_of("order_id,name,shop_id,account,zip,amount,paid,same,label", 200, [](int i) {
        return fmt::format("{},n{},{},1844674407370955161{},0{},{},{},x,{}", i, i, i % 5, i % 3,
                           i % 4, i * 3, i % 9, i % 2);
      }));
  const Job job = folder.job();
  check_contains(remarks_of(job), "numeric   paid, amount\n");
  check_contains(remarks_of(job), "category  zip (4), account (3), shop_id (5)\n");
  check_contains(remarks_of(job),
                 "ignored   name (nearly unique), same (constant), order_id (nearly unique)\n");
  CHECK(ids_of(job, "column.account")[2] == "18446744073709551612");
  CHECK(ids_of(job, "column.zip")[0] == "00");
  const std::string chosen = remarks_of(
      folder.job(R"("numeric": "Shop_ID", "categorical": ["paid"], "ignore": ["*_id", "a*"])"));
  check_contains(chosen, "numeric   shop_id\ncategory  zip (4), paid (9)\n");
}

TEST_CASE("features: the task follows from the label") {
  const auto task = [](const std::function<std::string(int)>& label,
                       const std::string& options = "") {
    return TableFolder(
               rows_of("x,y", 200, [&](int i) { return fmt::format("{},{}", i, label(i)); }))
        .job(options)
        .graph.signature.task;
  };
  CHECK(task([](int i) { return i % 2 == 0 ? "-1" : "1.0"; }) == Task::binary);
  CHECK(task([](int i) { return std::to_string(i % 5); }) == Task::multiclass);
  CHECK(task([](int i) { return std::to_string(i % 5); }, R"("task": "regression")") ==
        Task::regression);
  CHECK(task([](int i) { return std::to_string(i % 50); }) == Task::regression);
  CHECK(task([](int i) { return fmt::format("{}.5", i % 3); }) == Task::regression);
  CHECK(task([](int i) { return fmt::format("c{}", i % 50); }) == Task::multiclass);
}

TEST_CASE("features: validation by share or file or column or time or group") {
  const TableFolder folder(rows_of("x,at,who,part,label", 100, [](int i) {
    return fmt::format("{},{}/{}/2024,u{},{},{}", i, 1 + (99 - i) % 25, 1 + (99 - i) / 25, i % 10,
                       i < 7    ? "val"
                       : i < 10 ? "test"
                                : "train",
                       i % 2);
  }));
  const auto held = [&](const std::string& options) {
    return whole(folder.job(options), Split::validation).samples;
  };
  CHECK(held(R"("validation": 0.25)").size() == 25);
  CHECK(held(R"("validation": 0.25)") != held(R"("validation": 0.25, "seed": 1)"));
  CHECK(held(R"("validation": 0)").empty());
  CHECK(held(R"("split": "part")") == Ids{0, 1, 2, 3, 4, 5, 6});
  CHECK(held(R"("split": "part", "validation": "test")") == Ids{7, 8, 9});
  CHECK(held(R"("validation": {"time": "at", "share": 0.03})") == Ids{0, 1, 2});
  CHECK(held(R"("validation": {"time": "at", "from": "2024-04-24"})") == Ids{0, 1});
  CHECK(held(R"("validation": {"time": "x", "from": 98})") == Ids{98, 99});
  const Ids grouped = held(R"("validation": {"group": "who", "share": 0.2})");
  std::set<int64_t> groups;
  for (const int64_t row : grouped) groups.insert(row % 10);
  CHECK(grouped.size() == 20);
  CHECK(groups.size() == 2);
  CHECK(
      ids_of(folder.job(R"("validation": {"group": "who", "share": 0.2})"), "column.who").size() ==
      8);
  folder.write("v.csv", "label,x,at,who,part\n1,5,2024-01-01,u1,\n");
  CHECK(held(R"("validation": "v.csv")") == Ids{100});
  CHECK(whole(folder.job(R"("validation": "v.csv")", "*.csv"), Split::validation).samples ==
        Ids{100});
  check_contains(folder.fault(R"("validation": {"time": "at", "from": "2025-01-01"})"),
                 "holds out none");
  check_contains(folder.fault(R"("validation": "test")"), "no test part");
}

TEST_CASE("features: words in any script") {
  const auto words = [](std::string_view text) {
    Words all;
    for_each_word(text, [&](std::string_view word) { all.emplace_back(word); });
    return all;
  };
  CHECK(words("It wasn’t 'GOOD',<br />it's 10/10!") ==
        Words{"it", "wasn't", "good", "it's", "10", "10"});
  CHECK(words("Straße CAFE\u0301 ПРИВЕТ, мир") == Words{"strasse", "café", "привет", "мир"});
  CHECK(words("很好ok。नमस्ते 👍👍") == Words{"很", "好", "ok", "नमस्ते", "👍", "👍"});
}

}  // namespace
}  // namespace disttrain::testing
