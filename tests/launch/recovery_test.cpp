#include <csignal>
#include <cstdlib>
#include <thread>

#include "core/error.h"
#include "core/random.h"
#include "data/cache.h"
#include "tests/support/check.h"
#include "tests/support/process.h"
#include "train/run_folder.h"

namespace disttrain::testing {
namespace {

int64_t newest_step(const Project& project, const std::string& run) {
  const std::vector<int64_t> steps = RunFolder{project / run}.history().steps();
  return steps.empty() ? 0 : steps.back();
}

TEST_CASE("signals: to the supervisor or the group or any rank they save once and together") {
  for (const auto& [target, signal] : {std::pair<std::string, int>{"supervisor", SIGTERM},
                                       {"group", SIGUSR1},
                                       {"worker 1", SIGINT},
                                       {"server 0", SIGUSR1}}) {
    CAPTURE(target);
    const Project project(small_ncf);
    Process process(Project::train_words("run", {"strategy=parallax", "epochs=1000000"}),
                    project.path());
    const pid_t rank = process.rank(target.find(' ') == std::string::npos ? "worker 0" : target);
    // Half of the signals come while the ranks are still starting.
    if (signal == SIGUSR1) wait_until([&] { return fs::exists(project / "run/metrics.jsonl"); });
    ::kill(target == "supervisor" ? process.pid()
           : target == "group"    ? -process.pid()
                                  : rank,
           signal);
    const Outcome outcome = process.wait();
    CHECK(outcome.status == 128 + signal);
    check_contains(outcome.out, "disttrain resume");
    CHECK(RunFolder{project / "run"}.history().steps() ==
          std::vector{project.summary("run")["steps"].get<int64_t>()});
  }
}

TEST_CASE("signals: a second Ctrl-C stops at once") {
  Running job;
  ::kill(job.process.rank("worker 1"), SIGSTOP);  // so that the first cannot finish
  ::kill(job.process.pid(), SIGINT);
  wait_until(
      [&] { return job.process.errors_so_far().find("then stopping") != std::string::npos; });
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  ::kill(job.process.pid(), SIGINT);
  CHECK(job.process.wait().status == 128 + SIGINT);
  CHECK(job.process.living().empty());
}

TEST_CASE("restart: a frozen rank is named with its phase") {
  Running job({"strategy=ps", "cluster.timeout_seconds=2", "cluster.max_restarts=0"});
  ::kill(job.process.rank("server 0"), SIGSTOP);
  const Outcome outcome = job.process.wait();
  CHECK(outcome.status == 1);
  check_contains(outcome.err, "server 0 froze while serving");
  CHECK(job.process.living().empty());
}

TEST_CASE("restart: steps and evaluations longer than the time-out do not trip it") {
  const Project project(
      R"({"model": "resnet56", "max_steps": 1, "cluster": {"timeout_seconds": 1, "workers": 2},
    "strategy": "ps", "dataset": {"type": "synthetic", "kind": "images", "samples": 128, "test_samples": 4000}})");
  project.train("run");
  CHECK(project.summary("run")["restarts"] == 0);
}

TEST_CASE("restart: a frozen job starts again even with its cache gone") {
  Running job({"cluster.timeout_seconds=2"});
  fs::remove_all(cache_folder() / "data");
  ::kill(job.process.rank("worker 0"), SIGSTOP);
  wait_until(
      [&] { return job.process.errors_so_far().find("worker 0 froze") != std::string::npos; });
  const int64_t step = newest_step(job.project, "run");
  wait_until([&] { return newest_step(job.project, "run") > step; });
  CHECK(job.project.summary("run")["restarts"] == 1);
}

TEST_CASE("restart: it gives up after max_restarts without progress") {
  const Project project(small_ncf);
  Process process(Project::train_words("run", {"epochs=1000000", "cluster.max_restarts=2"}),
                  project.path());
  pid_t killed = 0;
  for (int death = 0; death < 3; ++death) {
    wait_until([&] { return process.rank("worker 1") != killed; });
    ::kill(killed = process.rank("worker 1"), SIGKILL);
  }
  const Outcome outcome = process.wait();
  CHECK(outcome.status == 1);
  check_contains(outcome.err, "Starting again (2 of 2)");
  CHECK(project.summary("run")["restarts"] == 2);
}

// Kills a random process twice, at random moments. Saving every third step keeps a save under way
// for most of the time.
void chaos_round(const Project& project, Words settings, Random random, const Weights& expected) {
  fs::remove_all(project / "run");
  settings.insert(settings.end(), {"checkpoint.every_steps=3", "checkpoint.keep=1"});
  Words words = Project::train_words("run", settings);
  words.emplace_back("--resume");
  std::optional<Process> process(std::in_place, words, project.path());
  int64_t step = 0;
  for (int blow = 0; blow < 2; ++blow) {
    const Random choice = random[blow];
    step += choice[0].below(4) == 0 ? 0 : choice[1].below(60);  // or while starting
    wait_until([&] {
      return newest_step(project, "run") >= step && fs::exists(project / "run/config.json");
    });
    std::this_thread::sleep_for(
        std::chrono::microseconds(choice[2].below(step == 0 ? 400'000 : 5'000)));
    const std::vector<pid_t> living = process->living();
    if (living.empty()) break;
    const pid_t victim = living[choice[3].below(std::ssize(living))];
    const int64_t safe = newest_step(project, "run");
    ::kill(victim, SIGKILL);
    if (victim == process->pid()) {
      process->wait();
      wait_until([&] { return process->living().empty(); });
      const int64_t newest = newest_step(project, "run");
      CHECK(newest >= safe);
      process.emplace(words, project.path());
      wait_until([&] { return process->errors_so_far().find("output ") != std::string::npos; });
      CHECK(process->errors_so_far().starts_with(
          newest > 0 ? fmt::format("Resuming from step {}\n", newest) : "model"));
    }
  }
  const Outcome outcome = process->wait();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK_FALSE(outcome.says("damaged"));
  CHECK((read_weights(project / "run/model.safetensors") == expected));
}

TEST_CASE("chaos: killed at random a run still ends with the very same weights and metrics") {
  const char* asked = std::getenv("DISTTRAIN_CHAOS_ROUNDS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 8;
  const std::vector<Words> clusters{{"strategy=auto"},
                                    {"strategy=ps", "cluster.transport=gloo"},
                                    {"strategy=sharded", "cluster.transport=gloo"},
                                    {"strategy=parallax", "strategy.servers=2"},
                                    {"strategy=allreduce", "strategy.compression=bf16"},
                                    {"strategy=partitioned_ps", "strategy.servers=2"},
                                    {"strategy=ps_load_balancing", "strategy.local_proxy=true"}};
  const Project project(small_ncf);
  for (int round = 0; round < rounds; ++round) {
    CAPTURE(round);
    const std::string whole = std::to_string(round % clusters.size());
    Words settings = clusters[round % clusters.size()];
    settings.emplace_back("epochs=20");
    if (!fs::exists(project / whole)) project.train(whole, settings);
    chaos_round(project, settings, Random(round)["chaos"],
                read_weights(project / whole / "model.safetensors"));
    CHECK(read_file(project / "run/metrics.jsonl") == read_file(project / whole / "metrics.jsonl"));
  }
  MESSAGE(fmt::format("{} rounds", rounds));
}

}  // namespace
}  // namespace disttrain::testing
