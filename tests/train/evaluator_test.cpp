#include <map>
#include <sstream>

#include "tests/support/check.h"
#include "tests/support/process.h"
#include "train/run_folder.h"

namespace disttrain::testing {
namespace {

std::map<int64_t, Json> validation_events(const fs::path& file) {
  std::map<int64_t, Json> events;
  std::istringstream lines(read_file(file));
  for (std::string line; std::getline(lines, line);) {
    Json event = Json::parse(line);
    event.erase("best_step");
    if (event["split"] == "validation") CHECK(events.emplace(event["step"], event).second);
  }
  return events;
}

int64_t lowest_loss(const std::map<int64_t, Json>& events) {
  const auto loss = [](const auto& each) { return each.second["loss"].template get<double>(); };
  return std::ranges::min_element(events, {}, loss)->first;
}

TEST_CASE("eval: a checkpoint gives the very metrics that training logged") {
  const Project project(small_ncf);
  project.train("run", {"cluster.workers=3", "strategy=sharded", "dataset.users=300",
                        "dataset.samples=3000", "epochs=1"});
  for (const char* split : {"test", "validation"}) {
    const Outcome outcome =
        project.call({"eval", "run", "--split", split, "--json", "scores.json"});
    check_contains(outcome.out, "hr@10");
    const Json scores = read_json(project / "scores.json");
    for (const char* name : {"loss", "auc", "hr@10", "ndcg@10"})
      CHECK(scores[name] == project.score("run", split, name));
  }
  CHECK(project.call({"eval", "absent"}).status == 2);
}

TEST_CASE("eval: an evaluator in the cluster scores each checkpoint once and ends with the run") {
  const Project project(small_ncf);
  project.train("run",
                {"cluster.evaluator=true", "checkpoint.every_steps=4", "checkpoint.keep=100"});
  const auto scored = validation_events(project / "run/evaluations.jsonl");
  CHECK(scored.size() == 6);
  for (const auto& [step, logged] : validation_events(project / "run/metrics.jsonl"))
    CHECK(scored.at(step) == logged);
  CHECK(RunFolder{project / "run"}.history().best("loss").value_or(RatedStep{}).step ==
        lowest_loss(scored));
  CHECK(project.call({"eval", "run", "--watch"}).out.empty());
}

TEST_CASE("eval: a watcher survives pruning and the best that it saw is kept") {
  Running job({"optimizer.lr=0.1"});
  job.process.kill_all();
  Process training(Project::resume_words("run", {"checkpoint.keep=1", "checkpoint.every_steps=1"}),
                   job.project.path());
  training.rank("worker 0");
  Process watcher({"eval", "run", "--watch"}, job.project.path());
  const fs::path log = job.project / "run/evaluations.jsonl";
  wait_until([&] { return fs::exists(log) && std::ranges::count(read_file(log), '\n') > 10; });
  training.kill_all();
  const Outcome outcome = watcher.wait();
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  const auto scored = validation_events(log);
  const CheckpointHistory history = RunFolder{job.project / "run"}.history();
  CHECK(scored.rbegin()->first == history.steps().back());
  CHECK(history.best("loss").value_or(RatedStep{}).rating.value <=
        scored.at(lowest_loss(scored))["loss"]);
}

TEST_CASE("checkpoints: the newest few and the best are kept") {
  const Project project(R"({"model": "mlp", "batch_size": 10, "epochs": 40,
    "dataset": {"type": "synthetic", "samples": 240, "noise": 2, "validation": 0.5},
    "checkpoint": {"best": true, "keep": 2, "every_epochs": 10}})");
  project.train("run");
  const int64_t best = lowest_loss(validation_events(project / "run/metrics.jsonl"));
  REQUIRE(best < 360);  // it overfits
  CHECK(RunFolder{project / "run"}.history().steps() == std::vector<int64_t>{best, 360, 480});
  CHECK(project.summary("run")["best"]["step"] == best);
}

TEST_CASE("checkpoints: they are taken by time too") {
  const Project project(small_ncf);
  project.train("run", {"checkpoint.every_seconds=1e-9", "max_steps=5"});
  CHECK(RunFolder{project / "run"}.history().steps() == std::vector<int64_t>{3, 4, 5});
}

}  // namespace
}  // namespace disttrain::testing
