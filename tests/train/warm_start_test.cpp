#include "data/id_list.h"
#include "tests/support/process.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// So slow that the weights are the first ones.
const char* const still = "optimizer.lr=1e-30";

std::vector<float> row_of(const Project& project, const std::string& run, const std::string& input,
                          const std::string& id, int64_t reserved = 0) {
  const StringIndex ids = read_ids(Arrays(project / run / "preprocessing.safetensors"), input);
  const SafetensorsFile model(project / run / "model.safetensors");
  const std::string name = input == "class" ? "head.weight" : input + ".weight";
  std::vector<float> row(model.entry(name, "F32").info.shape[1]);
  REQUIRE(ids.find(id) >= 0);
  model.read(name, (reserved + ids.find(id)) * std::ssize(row), row);
  return row;
}

TEST_CASE("warm start: events with ids reordered and added and removed keep each row") {
  const Project project(
      R"({"model": "ncf", "dataset": {"type": "ratings", "path": "monday.csv"}, "epochs": 2, "cluster": {"workers": 2}})");
  project.write("monday.csv", rows_of("user,item,time", 300, [](int i) {
                  return fmt::format("u{},i{},{}", 10 + i % 20, 10 + i * 7 % 41, i);
                }));
  project.write("tuesday.csv", rows_of("item,user,time", 300, [](int i) {
                  return fmt::format("i{},u{},{}", 40 - i * 3 % 37, 24 - i % 23, i);
                }));
  project.train("monday", {"strategy=sharded"});
  for (const char* strategy : {"allreduce", "partitioned_ps"}) {
    const Outcome outcome = project.call(Project::train_words(
        strategy, {"warm_start=monday", "dataset.path=tuesday.csv", still, "cluster.workers=3",
                   fmt::format("strategy={}", strategy)}));
    check_contains(outcome.err, "user: 15 known, 8 new, 5 absent and kept");
    check_contains(outcome.err, "item: 31 known, 6 new, 10 absent and kept");
    for (int user = 10; user < 30; ++user) {
      CHECK(row_of(project, strategy, "user", fmt::format("u{}", user)) ==
            row_of(project, "monday", "user", fmt::format("u{}", user)));
    }
    for (int item = 10; item < 51; ++item) {
      CHECK(row_of(project, strategy, "item", fmt::format("i{}", item)) ==
            row_of(project, "monday", "item", fmt::format("i{}", item)));
    }
  }
  // Training moves the rows of today's ids, and no others.
  project.train("tuesday", {"warm_start=monday", "dataset.path=tuesday.csv"});
  CHECK(row_of(project, "tuesday", "user", "u12") != row_of(project, "monday", "user", "u12"));
  CHECK(row_of(project, "tuesday", "user", "u2") != row_of(project, "allreduce", "user", "u2"));
  CHECK(row_of(project, "tuesday", "user", "u27") == row_of(project, "monday", "user", "u27"));
  CHECK(row_of(project, "tuesday", "item", "i45") == row_of(project, "monday", "item", "i45"));
}

struct Days : Project {
  Days()
      : Project(
            R"({"model": {"type": "wide_deep", "hidden": [4]}, "epochs": 2, "batch_size": 100, "cluster": {"workers": 2},
      "dataset": {"type": "table", "path": "monday.csv", "validation": 0}})") {
    const auto day = [](int shift, const std::string& labels) {
      return rows_of("x,shop,label", 60, [=](int i) {
        return fmt::format("{},s{},{}", i + 100 * shift, 5 + i % 5 - shift,
                           labels[i % labels.size()]);
      });
    };
    write("monday.csv", day(0, "mp"));
    write("tuesday.csv", day(2, "pma"));
    write("wednesday.csv", day(1, "zp"));
  }
};

TEST_CASE("warm start: a table keeps its scaling and its rows and its classes") {
  const Days project;
  project.train("monday");
  project.train("tuesday",
                {"warm_start=monday", "dataset.path=tuesday.csv", still, "strategy=sharded"});
  const auto fitted = [&](const std::string& run) {
    return std::string(Arrays(project / run / "preprocessing.safetensors").text("features"));
  };
  CHECK(fitted("tuesday") == fitted("monday"));
  // Two classes had one logit: it becomes the second class's, against the first's 0.
  const Weights monday = read_weights(project / "monday/model.safetensors");
  CHECK(row_of(project, "tuesday", "class", "p") == monday.at("head.weight"));
  CHECK(std::abs(std::ranges::max(row_of(project, "tuesday", "class", "m"))) < 1e-20);
  const std::vector<float> before = row_of(project, "monday", "column.shop", "s6", 2);
  const std::vector<float> after = row_of(project, "tuesday", "column.shop", "s6", 2);
  CHECK(std::ranges::equal(std::span(before).first(8), std::span(after).first(8)));
  CHECK(after[9] == before[8]);

  project.train("learned", {"warm_start=monday", "dataset.path=tuesday.csv"});
  project.train("wednesday",
                {"warm_start=learned", "dataset.path=wednesday.csv", still, "strategy=ps"});
  for (const char* name : {"m", "p", "a"})
    CHECK(row_of(project, "wednesday", "class", name) == row_of(project, "learned", "class", name));
  CHECK(read_ids(Arrays(project / "wednesday/preprocessing.safetensors"), "class")[3] == "z");
}

TEST_CASE("warm start: the optimizer goes on and the run resumes without the earlier one") {
  const Days project;  // whose batch is all of the data, so that order means nothing
  const Weights whole = project.train("whole", {"epochs=5"});
  const Weights first = project.train("first");
  const Weights second = project.train("second", {"warm_start=first", "epochs=3"});
  CHECK(distance(second, whole) < equality_tolerance * distance(first, whole));
  CHECK(distance(project.train("cold", {"model.weights=first/model.safetensors", "epochs=3"}),
                 whole) > 100 * distance(second, whole));

  const Words other{"warm_start=first", "dataset.path=tuesday.csv", "epochs=4"};
  const Weights unbroken = project.train("unbroken", other);
  project.train("broken", {other[0], other[1], other[2], "max_steps=1"});
  const auto fault = [&](const std::string& change) {
    return project.call(Project::train_words("wrong", {"warm_start=first", change})).err;
  };
  check_contains(fault("model.hidden=[5]"),
                 "hidden.0.weight had the shape [4, 9], and now has [5, 9]");
  check_contains(fault("model.type=deepfm"), "that run's model is wide_deep");
  fs::remove_all(project / "first");
  check_contains(fault("seed=1"), "is not a run with a checkpoint");
  CHECK((project.resume("broken", {"max_steps=null"}) == unbroken));
}

TEST_CASE("weights: a table is never paired with another vocabulary in silence") {
  const Days project;
  const Weights monday = project.train("monday");
  CHECK(distance(project.train(
                     "same", {"model.weights=monday/model.safetensors", still, "strategy=sharded"}),
                 monday) < 1e-20);
  const Outcome other = project.call(Project::train_words(
      "other", {"model.weights=monday/model.safetensors", "dataset.path=wednesday.csv"}));
  CHECK(other.status == 2);
  check_contains(other.err, "was trained with other ids for column.shop. Use warm_start");
}

}  // namespace
}  // namespace disttrain::testing
