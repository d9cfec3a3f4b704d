// Slips in files and commands that could give a wrong result or lose data, and must not.

#include "core/safetensors.h"
#include "image/decode.h"
#include "tests/support/pictures.h"
#include "tests/support/predictions.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

constexpr const char* table_job =
    R"({"model": "mlp", "max_steps": 1, "dataset": {"type": "table", "path": "t.csv"}})";

std::string shops(const std::function<std::string(int)>& x, char separator = ',') {
  return rows_of(fmt::format("x{0}zip{0}label", separator), 60, [&](int n) {
    return fmt::format("{1}{0}0213{2}{0}{3}", separator, x(n), n % 3,
                       n % 2 == 0 ? "True" : "False");
  });
}
std::string shops() {
  return shops([](int n) { return std::to_string(n); });
}

TEST_CASE("slips: no output replaces an input that a glob or folder names or the training data") {
  const Project project(table_job);
  for (const char* name : {"t.csv", "new/a.csv"}) project.write(name, shops());
  project.train("run", {"loss.class_weights.True=2", "loss.class_weights.false=3"});
  for (const Words& words : {Words{"predict", "run", "new/*.csv", "--output", "new/a.csv"},
                             {"eval", "run", "new", "--json", "new/a.csv"},
                             {"predict", "run", "new", "--output", "t.csv"},
                             {"export", "run", "--format", "safetensors", "--output", "t.csv"}}) {
    check_refused(project, words, "would replace");
  }
  for (const char* name : {"t.csv", "new/a.csv"}) CHECK(read_file(project / name) == shops());
}

TEST_CASE("slips: predict asks about numbers that a spreadsheet may have changed") {
  const Project project(table_job);
  project.write("t.csv", shops([](int n) { return fmt::format("1.2{:02},5", n); }, '\t'));
  project.train("run");
  project.write("a.tsv", "x\tzip\n1.234\t02131\n");
  project.write("b.tsv", "x\tzip\n1234\t02131\n");
  project.write("c.tsv", "x\tzip\n1234\t2131\n");
  check_refused(project, {"predict", "run", "a.tsv"}, "could be 1.234 or 1234");
  CHECK(predictions(project, {"a.tsv", "--set", R"(dataset.decimal=",")"}) ==
        predictions(project, {"b.tsv"}));
  check_refused(project, {"predict", "run", "c.tsv"}, R"(lost the leading zeros of "02131")");
}

TEST_CASE("slips: rows of units and totals are refused by their line") {
  const std::string clean = shops();
  check_contains(TableFolder(clean + ",Summe,30\n").fault(), "line 62");
  const std::string units = std::string(clean).insert(clean.find('\n') + 1, ",,yes/no\n");
  check_contains(TableFolder(units).fault(), "line 2");
  CHECK(TableFolder(units).fault(R"("task": "multiclass")").empty());

  const std::string prices =
      rows_of("x,label", 40, [](int n) { return fmt::format("{},{}.5", n % 7, n); });
  check_contains(TableFolder(prices + ",800\n").fault(), "is the sum of the labels above it");
  CHECK(TableFolder(prices + ",801\n").fault().empty());
}

TEST_CASE("slips: a few words do not turn a column of many numbers into categories") {
  const std::array words{"tbd", "ask", "n.a."};
  const TableFolder folder(rows_of("price,label", 200, [&](int n) {
    return fmt::format("{},{}", n % 5 < 3 ? words.at(n % 5) : std::to_string(n), n % 2);
  }));
  check_contains(folder.fault(), R"("tbd" is not a number)");
}

TEST_CASE("slips: no rows of a folder are left out unsaid") {
  const TableFolder folder("");
  folder.write("parts/train.csv", shops());
  folder.write("parts/sample_submission.csv", "id,label\n1,True\n");
  folder.write("parts/march.xlsx", "PK");
  check_contains(remarks_of(folder.job("", "parts")), "march.xlsx");
  folder.write("parts/february.csv", shops());
  check_contains(folder.fault("", "parts"), "february.csv looks like more rows of train.csv");

  folder.write("months/january.csv", shops());
  folder.write("months/january.xlsx", "PK");
  CHECK(folder.job(R"("validation": 0)", "months").train_size() == 60);
  folder.write("months/late/march.xlsx", "PK");  // after the data has been cached
  check_contains(folder.fault(R"("validation": 0)", "months"),
                 "march.xlsx is neither delimited text nor Parquet");

  for (const char* name : {"fleet/dev_machines.csv", "fleet/prod_machines.csv"})
    folder.write(name, shops());
  CHECK(folder.job(R"("validation": 0)", "fleet").train_size() == 120);

  for (const char* name : {"events/ratings.csv", "events/ratings_2025.csv"})
    folder.write(name, "user,item\na,b\n");
  check_contains(refusal([&] {
                   make_job(R"({"model": "ncf", "dataset": {"type": "ratings", "path": "events"}})",
                            folder.path());
                 }),
                 "has both ratings.csv and ratings_2025.csv");
}

TEST_CASE("slips: init does not take rows that were not clicked for positives") {
  const Project project("{}");
  project.write("log/ratings.csv", rows_of("user_id,item_id,clicked", 90, [](int n) {
                  return fmt::format("u{},i{},{}", n % 9, n % 7, n % 4 == 0 ? 1 : 0);
                }));
  project.write("shown.csv", rows_of("user_id,item_id,bought", 9,
                                     [](int n) { return fmt::format("u{0},i{0},{1}", n, n % 2); }));
  check_refused(project, {"init", "shown.csv"}, "--label bought");
  check_contains(project.call({"init", "log", "--label", "clicked"}).out, R"("table")");
}

TEST_CASE("slips: tables that do not say their ids are refused until they do") {
  const Project project(table_job);
  project.write("t.csv", shops());
  project.train("run");
  const SafetensorsFile own(project / "run/model.safetensors");
  const auto save = [&](const char* name, const Metadata& metadata) {
    std::vector<TensorInfo> infos;
    for (const auto& [tensor, entry] : own.entries()) infos.push_back(entry.info);
    SafetensorsWriter writer(project / name, infos, metadata);
    for (const auto& [tensor, values] : read_weights(own.file().path()))
      writer.append(std::as_bytes(std::span(values)));
    writer.finish();
  };
  save("bare.safetensors", {});
  const Outcome outcome =
      project.call(Project::train_words("next", {"model.weights=bare.safetensors"}));
  REQUIRE(outcome.status == 2);
  save("told.safetensors", Json::parse(outcome.err.substr(outcome.err.find('{'))).get<Metadata>());
  project.train("next", {"model.weights=told.safetensors"});
}

TEST_CASE("slips: a JPEG that is corrupt in the middle is refused") {
  std::string file = as_jpeg(gradient({200, 200}, 9));
  file.replace(file.size() * 3 / 4, 2, "\xFF\xD9");
  check_contains(refusal([&] { decode_image(file, "a.jpg"); }), "Corrupt JPEG data");
}

TEST_CASE("slips: a library in the current folder is not loaded") {
  const Project project("{}");
  for (const char* name : {"libc10.so", "libtorch_cpu.so", "libstdc++.so.6"})
    project.write(name, "not a library");
  CHECK(project.call({"--version"}).status == 0);
}

}  // namespace
}  // namespace disttrain::testing
