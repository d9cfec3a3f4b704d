#include <csignal>
#include <thread>

#include "core/error.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

// Trains while worker 1 is held up nine tenths of the time.
Json train_with_straggler(const Project& project, const std::string& run,
                          const std::string& strategy) {
  Process process(Project::train_words(run, {"strategy=" + strategy, "cluster.workers=3",
                                             "batch_size=8", "epochs=8"}),
                  project.path());
  const pid_t straggler = process.rank("worker 1");
  wait_until([&] { return fs::exists(project / run / "metrics.jsonl"); });
  while (!fs::exists(project / run / "model.safetensors") && ::kill(straggler, SIGSTOP) == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(18));
    ::kill(straggler, SIGCONT);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  const Outcome outcome = process.wait();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  check_contains(outcome.out, "staleness");
  return project.summary(run);
}

TEST_CASE("stale: with a straggler the bound is reached and never passed") {
  const Project project(small_ncf);
  for (const int bound : {1, 4}) {
    const Json summary = train_with_straggler(
        project, std::to_string(bound),
        fmt::format(R"({{"type": "partitioned_ps", "servers": 2, "staleness": {}}})", bound));
    CHECK(summary["staleness"]["max"] == bound);
    for (const Json& steps : summary["steps_by_worker"]) CHECK(steps == summary["steps"]);
  }
}

TEST_CASE("stale: asynchronous workers do each batch once and a straggler does fewer") {
  const Project project(small_ncf);
  const Json summary =
      train_with_straggler(project, "run", R"({"type": "ps", "asynchronous": true})");
  const std::vector<int64_t> steps = summary["steps_by_worker"];
  CHECK(steps[0] + steps[1] + steps[2] == summary["steps"]);
  CHECK(steps[1] < std::min(steps[0], steps[2]));
  const Json state = read_json(project / "run/checkpoints" / ("step-" + summary["steps"].dump()) /
                               "manifest.json")["state"];
  CHECK(state["progress"]["epoch_count"] == state["progress"]["position"]);
}

TEST_CASE("stale: one worker has nothing to be stale about so it equals the exact run") {
  const Project project(small_ncf);
  const Weights exact = project.train("exact", {"strategy=ps", "cluster.workers=1"});
  for (const std::string mode : {"staleness=3", "asynchronous=true"}) {
    project.train(mode, {"strategy=ps", "cluster.workers=1", "cluster.transport=gloo",
                         "strategy." + mode, "max_steps=17", "checkpoint.every_steps=5"});
    CHECK((project.resume(mode, {"max_steps=null"}) == exact));
  }
}

TEST_CASE("stale: a signal drains the servers and saves") {
  for (const std::string mode : {"staleness=3", "asynchronous=true"}) {
    Running job({"strategy=partitioned_ps", "strategy.servers=2", "strategy." + mode});
    ::kill(job.process.rank("worker 1"), SIGTERM);
    CHECK(job.process.wait().status == 128 + SIGTERM);
    const int64_t step = job.project.summary("run")["steps"];
    job.project.resume("run", {fmt::format("max_steps={}", step + 5)});
    CHECK(job.project.summary("run")["steps"] == step + 5);
  }
}

TEST_CASE("stale: batch norm works on each worker's own statistics") {
  const Project project(
      R"({"model": {"type": "mlp", "batch_norm": true}, "epochs": 4, "batch_size": 64,
    "dataset": {"type": "synthetic", "samples": 2049}, "cluster": {"workers": 2},
    "strategy": {"type": "ps", "staleness": 2, "local_batch_norm": true}})");
  project.train("run");
  CHECK(project.score("run", "test", "accuracy") > 0.7);
  REQUIRE(project.call({"eval", "run", "--json", "scores.json"}).status == 0);
  CHECK(read_json(project / "scores.json")["loss"] == project.score("run", "test", "loss"));
}

}  // namespace
}  // namespace disttrain::testing
