#include <sched.h>

#include <csignal>
#include <set>
#include <sstream>

#include "core/error.h"
#include "launch/cores.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

std::string process_path(pid_t pid, const char* name) {
  return fmt::format("/proc/{}/{}", pid, name);
}

TEST_CASE("supervisor: Ctrl-C saves and stops and leaves nothing behind") {
  Running job({"strategy=ps"});
  ::kill(-job.process.pid(), SIGINT);
  const Outcome outcome = job.process.wait();
  CHECK(outcome.status == 128 + SIGINT);
  CHECK(job.process.living().empty());
  check_contains(outcome.out, "disttrain resume '" + (job.project / "run").string() + "'");
  const Json summary = job.project.summary("run");
  CHECK(summary["status"] == "interrupted");
  CHECK(fs::exists(job.project / "run/checkpoints" / ("step-" + summary["steps"].dump())));
}

TEST_CASE("supervisor: the death of any rank ends the job and is named as the cause") {
  for (const std::string transport : {"shm", "gloo"}) {
    for (const std::string victim : {"worker 0", "worker 1", "server 0"}) {
      Running job({"strategy=ps", "cluster.max_restarts=0", "cluster.transport=" + transport});
      const pid_t pid = job.process.rank(victim);
      ::kill(pid, SIGKILL);
      const Outcome outcome = job.process.wait();
      CHECK(outcome.status == 1);
      check_contains(outcome.err,
                     fmt::format("error: {} (process {}) was killed by signal 9", victim, pid));
      CHECK(job.process.living().empty());
      CHECK(job.project.summary("run")["status"] == "failed");
    }
  }
}

TEST_CASE("supervisor: its own death takes every rank along") {
  Running job({"strategy=ps"});
  CHECK(job.process.living().size() == 4);
  ::kill(job.process.pid(), SIGKILL);
  CHECK(job.process.wait().status == -SIGKILL);
  wait_until([&] { return job.process.living().empty(); });
}

TEST_CASE("supervisor: shared memory has no name so it cannot outlive the ranks") {
  const Running job;
  std::istringstream maps(read_file(process_path(job.process.rank("worker 1"), "maps")));
  int shared = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-s ") == std::string::npos) continue;
    ++shared;
    check_contains(line, "(deleted)");
  }
  CHECK(shared > 2);
}

TEST_CASE("supervisor: a local job listens on loopback only") {
  const Running job({"strategy=ps", "cluster.transport=gloo"});
  std::set<std::string> sockets;
  for (const pid_t pid : job.process.living()) {
    for (const auto& entry : fs::directory_iterator(process_path(pid, "fd"))) {
      std::error_code closed;
      sockets.insert(fs::read_symlink(entry, closed));
    }
  }
  int listening = 0;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::istringstream lines(fs::exists(table) ? read_file(table) : "");
    for (std::string line; std::getline(lines, line);) {
      std::istringstream stream(line);
      const Words fields{std::istream_iterator<std::string>(stream), {}};
      if (fields.at(3) != "0A" || !sockets.contains("socket:[" + fields.at(9) + "]")) continue;
      ++listening;
      CHECK(fields[1].starts_with("0100007F:"));
    }
  }
  CHECK(listening >= 4);
}

TEST_CASE("supervisor: a dedicated server has a core that no worker uses") {
  const Words dedicated{"strategy=ps", "strategy.dedicated=true"};
  if (Cores::detect().budget < 2) {
    CHECK(Project(small_ncf).call(Project::train_words("run", dedicated)).says("would leave none"));
    return;
  }
  const Running job(dedicated);
  cpu_set_t server;
  cpu_set_t worker;
  REQUIRE(::sched_getaffinity(job.process.rank("server 0"), sizeof server, &server) == 0);
  REQUIRE(::sched_getaffinity(job.process.rank("worker 1"), sizeof worker, &worker) == 0);
  CPU_AND(&server, &server, &worker);
  CHECK(CPU_COUNT(&server) == 0);
}

TEST_CASE("supervisor: by default each core of the budget gets one pinned worker") {
  const Cores cores = Cores::detect();
  const Running job({"cluster.workers=null", "strategy=sharded"});
  const int workers = read_json(job.project / "run/config.json")["cluster"]["workers"];
  CHECK(workers == std::min(cores.budget, 128));
  for (int worker = 0; worker < workers; ++worker) {
    cpu_set_t mask;
    REQUIRE(::sched_getaffinity(job.process.rank(fmt::format("worker {}", worker)), sizeof mask,
                                &mask) == 0);
    const Cpus own = cores.for_worker(worker, workers);
    CHECK(CPU_COUNT(&mask) == own.size());
    CHECK(CPU_ISSET(own[0], &mask));
  }
}

}  // namespace
TEST_CASE("supervisor: eight jobs at once share a cold cache and all end alike") {
  const Project project(small_ncf);
  std::vector<std::unique_ptr<Process>> jobs;
  for (int job = 0; job < 8; ++job) {
    const Words own{job % 2 == 0 ? "cluster.transport=shm" : "cluster.transport=gloo",
                    "strategy=parallax"};
    jobs.push_back(
        std::make_unique<Process>(Project::train_words(std::to_string(job), own), project.path()));
  }
  for (int job = 0; job < 8; ++job) {
    const Outcome outcome = jobs[job]->wait();
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    CHECK((read_weights(project / std::to_string(job) / "model.safetensors") ==
           read_weights(project / std::to_string(job % 2) / "model.safetensors")));
  }
}

TEST_CASE("supervisor: OpenMP's limit on threads changes no weight") {
  const Project project(small_ncf);
  const Weights expected = project.train("one", {"cluster.workers=1", "cluster.threads=1"});
  const Outcome outcome =
      Process(Project::train_words("run", {"cluster.workers=1", "cluster.threads=2"}),
              project.path(), [] { ::setenv("OMP_THREAD_LIMIT", "1", 1); })
          .wait();
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK((read_weights(project / "run/model.safetensors") == expected));
}

}  // namespace disttrain::testing
