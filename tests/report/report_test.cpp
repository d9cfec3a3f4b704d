#include <map>
#include <set>

#include "report/metrics_file.h"
#include "tests/support/predictions.h"

namespace disttrain::testing {
namespace {

TEST_CASE("report: each run has one and runs compare with their names escaped") {
  const Project project(small_ncf);
  const std::string odd = "<img src=x onerror=alert(1)>";
  project.train("plain");
  project.train(odd, {"optimizer.lr=0.025", "cluster.workers=1"});
  const std::string own = read_file(project / "plain/report.html");
  for (const char* part : {"<polyline", "worker 1", "user.weight", "test hr@10"})
    check_contains(own, part);

  REQUIRE(project
              .call({"bench", "config.json", "--strategies", "sharded", "--workers", "1,2",
                     "--steps", "3", "--repeats", "1", "--json", "bench.json"})
              .status == 0);
  REQUIRE(project.call({"report", "plain", odd, "bench.json", "--output", "all.html"}).status == 0);
  const std::string page = read_file(project / "all.html");
  for (const char* part :
       {"&#60;img", "<td>optimizer.lr</td><td>0.01</td><td>0.025</td>", "Scaling", "sharded × 2"})
    check_contains(page, part);
  for (const char* part : {"<img", "<script", "http:", "https:", "nan", "batch_size"})
    CHECK_MESSAGE(page.find(part) == std::string::npos, part);
  check_refused(project, {"report", "config.json", "--output", "all.html"},
                "not a file from bench");
  check_refused(project, {"report", "plain", "--output", "plain/summary.json"}, "would replace");
}

TEST_CASE("report: a resumed run's curve has each step once") {
  const Project project(small_ncf);
  project.train("run", {"max_steps=15", "checkpoint.every_steps=10"});
  fs::remove_all(project / "run/checkpoints/step-15");
  project.resume("run", {"max_steps=null"});
  const std::vector<Json> points = read_events(project / "run/progress.jsonl");
  REQUIRE(points.size() == project.summary("run")["steps"]);
  for (int step = 0; const Json& point : points) CHECK(point["step"] == ++step);
  CHECK(points[0]["learning_rate"] < points[5]["learning_rate"]);
  check_contains(read_file(project / "run/logs/train.log"), "Resuming from step 10");
}

TEST_CASE("profile: the timeline has every rank and changes no weight") {
  const Project project(small_ncf);
  for (const std::string strategy : {"parallax", "sharded"}) {
    const Weights profiled = project.train(strategy, {"strategy=" + strategy, "profile=true"});
    CHECK((profiled == project.train("plain " + strategy, {"strategy=" + strategy})));
  }
  std::map<int, std::string> ranks;
  std::map<std::string, int> counts;
  const Json trace = read_json(project / "parallax/timeline.json");
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] == "M") ranks[event["pid"]] = event["args"]["name"];
    ++counts[ranks[event["pid"]] + " " + event["name"].get<std::string>()];
  }
  for (const char* span : {"worker 0 step", "worker 1 backward", "server 0 update"})
    CHECK(counts[span] == project.summary("parallax")["steps"]);
}

TEST_CASE("logs: plain lines off a terminal and more with --verbose") {
  const Project project(small_ncf);
  Words words = Project::train_words("run");
  words.emplace_back("--verbose");
  const Outcome outcome = project.call(words);
  CHECK(outcome.says("started   worker 1"));
  CHECK(!outcome.says("\x1b"));
  CHECK(!project.call(Project::train_words("usual")).says("started"));
  check_contains(outcome.out, "disttrain predict");
}

}  // namespace
}  // namespace disttrain::testing
