#include <sstream>

#include "launch/cores.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

TEST_CASE("resume: from any step it ends with the same bits and the same metrics") {
  const Project project(small_ncf);
  for (const std::string strategy : {"auto", "ps"}) {
    const Weights whole = project.train(strategy, {"strategy=" + strategy});
    const std::string run = strategy + "-in-parts";
    project.train(run, {"strategy=" + strategy, "max_steps=5", "epochs=2"});
    CHECK(project.summary(run)["status"] == "stopped");
    CHECK(project.summary(run)["steps"] == 5);
    project.resume(run, {"max_steps=8"});  // the end of an epoch
    project.resume(run, {"max_steps=null"});
    CHECK(project.summary(run)["status"] == "completed");
    CHECK((project.resume(run, {"epochs=3"}) == whole));
    CHECK((project.resume(run) == whole));
    CHECK(read_file(project / run / "metrics.jsonl") ==
          read_file(project / strategy / "metrics.jsonl"));
    CHECK(project.summary(run)["metrics"] == project.summary(strategy)["metrics"]);
    CHECK(project.summary(run)["samples"] == project.summary(strategy)["samples"]);
  }
}

TEST_CASE("resume: on other workers and strategies it equals the uninterrupted run") {
  const Project project(small_ncf);
  const Weights whole = project.train("whole", {"max_steps=20"});
  project.train("run", {"max_steps=3", "cluster.workers=4", "strategy=sharded"});
  project.resume("run", {"max_steps=7", "cluster.workers=3"});
  project.resume("run", {"max_steps=10", "cluster.workers=1", "strategy=ps"});
  project.resume("run", {"max_steps=14", "cluster.workers=2", "strategy=allreduce"});
  const Weights found = project.resume("run", {"max_steps=20", "cluster.transport=gloo",
                                               "strategy=partitioned_ps", "strategy.servers=3"});
  CHECK(distance(found, whole) < equality_tolerance * distance(project.first_weights(), whole));
}

TEST_CASE("resume: auto keeps its placements and threads follow a new worker count") {
  const Project project(small_ncf);
  project.train("run", {"max_steps=2", "cluster.threads=7",
                        "strategy.overrides={\"head.weight\": \"sharded\"}"});
  project.resume("run",
                 {"max_steps=3", "strategy=auto"});  // which would not shard so little by itself
  CHECK(read_json(project / "run/plan.json")["parameters"][6]["placement"] == "sharded");
  project.resume("run", {"max_steps=4", "cluster.workers=3"});
  CHECK(read_json(project / "run/plan.json")["parameters"][6]["placement"] == "replicated");
  CHECK(read_json(project / "run/plan.json")["threads"] == std::max(1, Cores::detect().budget / 3));
}

TEST_CASE("resume: batch norm's statistics and the schedule go on exactly") {
  const Project project(R"({"model": "resnet20", "epochs": 2, "batch_size": 8, "dataset":
    {"type": "synthetic", "kind": "images", "image_size": 8, "samples": 20, "test_samples": 4}})");
  project.train("parts", {"max_steps=2"});
  CHECK((project.resume("parts", {"max_steps=null"}) == project.train("whole")));
}

TEST_CASE("resume: a changed model or changed data is refused but moved data is fine") {
  const Project project(
      R"({"model": "ncf", "dataset": {"type": "ratings", "path": "a"}, "epochs": 1})");
  project.write("a", "1 1 5 1\n1 2 5 2\n2 3 5 1\n2 1 5 2\n");
  project.write("other", "1 1 5 3\n1 2 5 2\n2 3 5 1\n2 1 5 2\n");
  project.train("run");
  const std::string config = read_file(project / "run/config.json");
  const auto fault = [&](const std::string& change) {
    const Outcome outcome = project.call(Project::resume_words("run", {change}));
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  check_contains(fault("model.factors=4"), "model.factors was 8, and is now 4");
  check_contains(fault("optimizer=sgd"), "optimizer.type was \"adam\"");
  check_contains(fault("dataset.negatives=2"), "dataset.negatives was 4");
  check_contains(fault("dataset.path=other"), "is not what this run was trained on");
  CHECK(read_file(project / "run/config.json") == config);

  fs::rename(project / "a", project / "b");
  fs::rename(project / "run", project / "moved");
  project.resume("moved", {"dataset.path=b", "epochs=2"});
  CHECK(project.summary("moved")["steps"] == 2);
}

}  // namespace
TEST_CASE("resume: a model whose checkpoints were deleted is not trained over") {
  const Project project(small_ncf);
  const Weights model = project.train("run");
  fs::remove_all(project / "run/checkpoints");
  check_contains(project.call(Project::resume_words("run", {"seed=2"})).err,
                 "a model but no checkpoint");
  CHECK((read_weights(project / "run/model.safetensors") == model));
}

TEST_CASE("resume: with another batch size the schedule goes on from the same epoch") {
  const Project project(
      R"({"model": "linear", "epochs": 4, "batch_size": 10, "optimizer": {"type": "sgd", "lr": 0.01},
    "schedule": {"type": "piecewise", "boundaries": [3]}, "max_steps": 8,
    "dataset": {"type": "synthetic", "samples": 40, "validation": 0}})");
  project.train("run");
  project.resume("run", {"batch_size=20", "max_steps=null"});
  std::vector<double> rates;
  std::istringstream lines(read_file(project / "run/progress.jsonl"));
  for (std::string line; std::getline(lines, line);)
    rates.push_back(Json::parse(line).at("learning_rate"));
  REQUIRE(rates.size() == 12);
  CHECK(rates[9] == doctest::Approx(0.01));
  CHECK(rates[10] == doctest::Approx(0.001));
}

TEST_CASE("resume: a config that outgrows the limit when filled in still opens") {
  const Project project(
      R"({"model": "linear", "max_steps": 1, "dataset": {"type": "table", "path": "t.csv", "validation": 0}})");
  Json transforms;
  std::string header = "label";
  std::array<std::string, 2> rows{"0", "1"};
  for (int column = 0; column < 3500; ++column) {
    transforms[fmt::format("c{}", column)]["log"] = true;
    header += fmt::format(",c{}", column);
    for (std::string& row : rows) row += std::string(",") + row[0];
  }
  project.write("t.csv", header + "\n" + rows[0] + "\n" + rows[1]);
  project.train("run", {"dataset.transforms=" + transforms.dump()});
  REQUIRE(fs::file_size(project / "run/config.json") > 1'000'000);
  project.resume("run", {"max_steps=2"});
}

}  // namespace disttrain::testing
