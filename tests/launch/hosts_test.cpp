#include <sys/socket.h>

#include <csignal>
#include <numeric>

#include "tests/support/nodes.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// Dense layers large enough for Gloo's ring, and tables.
constexpr const char* clicks =
    R"({"model": {"type": "deepfm", "hidden": [300, 8], "batch_norm": true},
  "dataset": {"type": "synthetic", "kind": "table", "samples": 300, "test_samples": 50, "categories": 50, "classes": 2, "noise": 4, "validation": 0.2},
  "optimizer": {"type": "adam", "lr": 0.003, "eps": 1e-3}, "batch_size": 37, "max_steps": 20, "cluster": {"timeout_seconds": 3, "join_seconds": 30}})";

struct Reference : Project {
  Reference()
      : Project(clicks),
        one(train("one", {"cluster.workers=1"})),
        allowed(equality_tolerance * distance(first_weights(), one)) {}

  void check(const std::string& run) const {
    CAPTURE(run);
    CHECK(distance(read_weights(*this / run / "model.safetensors"), one) < allowed);
  }

  Weights one;
  double allowed;
};

TEST_CASE("hosts: every strategy on uneven hosts equals one worker") {
  const Reference project;
  Nodes nodes(project);
  for (const std::string strategy :
       {"auto", "allreduce", "sharded", "partitioned_ps", "parallax"}) {
    nodes.start_all(Project::train_words(strategy, {"strategy=" + strategy, "cluster.workers=5"}),
                    3);
    nodes.finish();
    project.check(strategy);
    const std::vector<int> samples = project.summary(strategy)["samples_by_worker"];
    CHECK(samples.size() == 5);
    CHECK(std::reduce(samples.begin(), samples.end()) == project.summary("one")["samples"]);
  }
}

TEST_CASE("hosts: saving and resuming and restoring and warm starts need the chief's disk alone") {
  const Reference project;
  Nodes nodes(project);
  nodes.start_all(
      Project::train_words("run", {"strategy=sharded", "cluster.workers=4", "max_steps=5"}), 2);
  nodes.finish();
  nodes.start_all(Project::resume_words("run", {"strategy=partitioned_ps", "max_steps=11"}), 3);
  nodes.finish();
  project.resume("run", {"max_steps=20", "strategy=auto"});
  project.check("run");

  const Words warm{"warm_start=one",    "max_steps=null", "epochs=200",       "early_stopping=1",
                   "strategy=parallax", "clip_norm=0.5",  "cluster.workers=3"};
  const Weights expected = project.train("near", warm);
  REQUIRE(project.summary("near")["model_step"] < project.summary("near")["steps"]);
  nodes.start_all(Project::train_words("far", warm), 2);
  nodes.finish();
  CHECK(distance(read_weights(project / "far/model.safetensors"), expected) <
        equality_tolerance * distance(project.one, expected));
}

TEST_CASE("hosts: TF_CONFIG's chief and worker and ps and evaluator") {
  const Reference project;
  Nodes nodes(project);
  int host = 0;
  for (const auto& [type, index] :
       {std::pair{"chief", 0}, {"worker", 0}, {"ps", 0}, {"ps", 1}, {"evaluator", 0}}) {
    const Json cluster{
        {"chief", {nodes.coordinator()}}, {"worker", {"w:1"}}, {"ps", Words{"p:1", "q:1"}}};
    const Json config{{"cluster", cluster}, {"task", {{"type", type}, {"index", index}}}};
    nodes.start(
        Project::train_words("run", {"strategy=ps_load_balancing", "cluster.evaluator=true"}),
        host++, {{"TF_CONFIG", config.dump()}});
  }
  nodes.finish();
  project.check("run");
  CHECK(read_json(project / "run/plan.json")["servers"] == 2);
  CHECK(read_json(project / "run/evaluations.jsonl")["loss"] ==
        project.score("run", "validation", "loss"));
}

TEST_CASE("hosts: strangers disturb nothing and a mismatch or an absence is named") {
  const Reference project;
  Nodes nodes(project);
  const Words words = Project::train_words("run");
  Process& chief = nodes.start(nodes.by_hand(words, 0, 2), 0);
  wait_until([&] { return chief.errors_so_far().find("Waiting at") != std::string::npos; });
  const Descriptor silent = connect_to(Endpoint::parse(nodes.coordinator()), 5);
  const Descriptor talkative = connect_to(Endpoint::parse(nodes.coordinator()), 5);
  const std::string request = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
  REQUIRE(::send(talkative.get(), request.data(), request.size(), 0) > 0);
  Nodes others(project);
  others.start(nodes.by_hand(words, 1, 2), 1, {{"DISTTRAIN_JOB", "another"}});
  others.start(nodes.by_hand(Project::train_words("run", {"optimizer.lr=0.5"}), 1, 2), 1);
  const std::vector<Outcome> refused = others.wait();
  check_contains(refused[0].err, "it belongs to another job");
  check_contains(
      refused[1].err,
      "node 1 (host-1, 127.0.0.1) does not match: its optimizer.lr is 0.5, and the chief's 0.003");
  CHECK(refused[1].status == 2);
  nodes.start(nodes.by_hand(words, 1, 2), 1);
  nodes.finish();
  project.check("run");

  const Words impatient = Project::train_words("late", {"cluster.join_seconds=3"});
  for (const int node : {0, 2}) nodes.start(nodes.by_hand(impatient, node, 3), node);
  for (const Outcome& outcome : nodes.wait())
    check_contains(outcome.err, "1 of 3 nodes did not join: node 1 within 3 s");

  for (const int node : {0, 1}) {
    const fs::path table = project.write(
        std::to_string(node) + ".csv",
        rows_of("x,label", 40, [&](int i) { return fmt::format("{},{}", i * (1 + node), i % 2); }));
    nodes.start(nodes.by_hand(Project::train_words(
                                  "data", {"dataset=table", "dataset.path=" + table.string()}),
                              node, 2),
                node);
  }
  check_contains(nodes.wait()[0].err,
                 "node 1 (host-1, 127.0.0.1) does not match: its data fingerprint is");
}

Words endless(Words more = {}) {
  more.insert(more.end(), {"max_steps=null", "epochs=1000000", "checkpoint.every_steps=5"});
  return Project::train_words("run", more);
}

void wait_for_checkpoint(const Project& project, int64_t after = 0) {
  wait_until([&] {
    const std::vector<int64_t> steps = CheckpointHistory(project / "run/checkpoints").steps();
    return !steps.empty() && steps.back() > after;
  });
}

TEST_CASE("hosts: a far rank's death is survived and a far signal saves") {
  const Project project(clicks);
  Nodes nodes(project);
  nodes.start_all(endless({"cluster.workers=4"}), 2);
  wait_for_checkpoint(project);
  ::kill(nodes[1].rank("worker 3"), SIGKILL);
  wait_until([&] { return project.summary("run")["restarts"] == 1; });
  wait_for_checkpoint(project, project.summary("run")["steps"]);
  ::kill(nodes[1].pid(), SIGTERM);
  const std::vector<Outcome> outcomes = nodes.wait();
  check_contains(outcomes[0].err, "node 1 (host-1, 127.0.0.1): worker 3 (process");
  for (const Outcome& outcome : outcomes) CHECK(outcome.status == 128 + SIGTERM);
  CHECK(project.summary("run")["status"] == "interrupted");
}

TEST_CASE("hosts: a node that dies or freezes ends the job with its name") {
  for (const auto& [victim, signal] : {std::pair{1, SIGKILL}, {1, SIGSTOP}, {0, SIGSTOP}}) {
    const Project project(clicks);
    Nodes nodes(project);
    nodes.start_all(endless(), 2);
    wait_for_checkpoint(project);
    ::kill(-nodes[victim].pid(), signal);
    const Outcome outcome = nodes[1 - victim].wait();
    CHECK(outcome.status == 1);
    check_contains(outcome.err,
                   victim == 0 ? "node 1 lost the chief" : "error: lost node 1 (host-1");
    wait_until([&] { return nodes[1 - victim].living().empty(); });
  }
}

TEST_CASE("hosts: listed ones are started and the job goes on without one that is lost") {
  const Reference project;
  // Stands in for ssh: it runs the command here, under the host's name, unless that host is down.
  project.write("shell", R"(while [ "$1" != -- ]; do shift; done
[ -e "down-$2" ] && echo "no route" >&2 && exit 255
echo $$ > "pid-$2"
DISTTRAIN_HOST=$2 exec sh -c "$3")");
  const Words cluster{
      R"(cluster.ssh=["sh", "shell"])",
      "strategy=partitioned_ps",
      "checkpoint.every_steps=1",
      "checkpoint.keep=20",
      R"x(cluster.hosts=["127.0.0.1", {"address": "127.0.0.2", "workers": 2, "environment": {"NOTE": "$(touch leak); 'x'"}}, "127.0.0.3"])x",
      "cluster.workers=4"};
  Process job(Project::train_words("run", cluster), project.path());
  wait_for_checkpoint(project);
  project.write("down-127.0.0.3", "");
  ::kill(-std::stoi(read_file(project / "pid-127.0.0.3")), SIGKILL);
  const Outcome outcome = job.wait();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  check_contains(outcome.err, "[node 1 127.0.0.2] node 1 runs workers 1 to 2, server 1");
  check_contains(outcome.err, "for good. Going on with 2 hosts");
  project.check("run");
  CHECK_FALSE(fs::exists(project / "leak"));
  wait_until([&] { return ::kill(-std::stoi(read_file(project / "pid-127.0.0.2")), 0) != 0; });

  const Outcome missing = project.call(Project::train_words("missing", cluster));
  check_contains(missing.err, "[node 2 127.0.0.3] no route");
  check_contains(missing.err, "node 2 (127.0.0.3), whose ssh ended");
}

TEST_CASE("hosts: bench runs every candidate in one launch and describes the cluster") {
  const Project project(clicks);
  Nodes nodes(project);
  nodes.start_all(
      {"bench", "config.json", "--strategies", "allreduce,ps", "--repeats", "1", "--steps", "3",
       "--set", "cluster.workers=4", "--json", "bench.json", "--cluster", "cluster.json"},
      2);
  nodes.finish();
  const Json report = read_json(project / "bench.json");
  for (const Json& result : report["results"]) CHECK(result["samples_per_second"] > 0);
  CHECK(read_json(project / "cluster.json")["hosts"] == 2);
  CHECK(project.call({"plan", "config.json", "--cluster", "cluster.json"}).status == 0);
}

TEST_CASE("hosts: a requeued job that finds no run stops") {
  const Project project(clicks);
  Words words = Project::train_words("run");
  words.emplace_back("--resume");
  Nodes nodes(project);
  nodes.start(words, 0, {{"SLURM_RESTART_COUNT", "1"}});
  check_contains(nodes.wait()[0].err, "Slurm has requeued this job, but there is no run");
  project.train("run", {"max_steps=2"});
  nodes.start(words, 0, {{"SLURM_RESTART_COUNT", "1"}});
  nodes.finish();
}

}  // namespace
}  // namespace disttrain::testing
