#include "launch/launch.h"

#include <nlohmann/json.hpp>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/claim.h"
#include "launch/fit.h"
#include "launch/measure.h"
#include "launch/rank.h"
#include "launch/supervisor.h"
#include "report/progress_bar.h"
#include "train/compatibility.h"
#include "train/progress.h"

namespace disttrain {
namespace {

std::vector<RankSpec> rank_specs(const Job& job, const Cores& cores) {
  const auto environment = [](int64_t count) {
    // Idle OpenMP threads would otherwise spin for 200 ms, on cores that servers need.
    return std::vector{fmt::format("OMP_NUM_THREADS={}", count),
                       fmt::format("MKL_NUM_THREADS={}", count), std::string("KMP_BLOCKTIME=1")};
  };
  Cores shared = cores;
  if (job.plan.dedicated_servers) shared.physical.resize(cores.physical.size() - job.plan.servers);
  const int64_t threads = job.settings.cluster.threads.value_or(1);
  std::vector<RankSpec> specs;
  for (int worker = 0; worker < job.plan.workers; ++worker) {
    specs.push_back(
        {"worker", worker, shared.for_worker(worker, job.plan.workers), environment(threads)});
  }
  // A server works while the workers wait for it, so by default it may use any of their cores.
  for (int server = 0; server < job.plan.servers; ++server) {
    const Cpus cpus =
        job.plan.dedicated_servers ? cores.physical[shared.physical.size() + server] : cores.all();
    specs.push_back({"server", server, cpus, environment(1)});
  }
  if (job.settings.cluster.evaluator)
    specs.push_back({"evaluator", 0, cores.all(), environment(threads)});
  return specs;
}

void print_header(const Job& job, const Cores& cores) {
  const Settings& settings = job.settings;
  std::string splits;
  for (const Split split : {Split::train, Split::validation, Split::test}) {
    const int64_t size = job.dataset->size(split);
    if (size > 0) splits += fmt::format(", {} {}", with_commas(size), name_of(split));
  }
  const bool gloo = settings.cluster.uses_gloo();
  log::info("model     {}, {}", settings.model.type,
            counted(job.graph.trained_size(), "parameter"));
  log::info("data      {}{}; batches of {}", settings.dataset.type, splits,
            with_commas(job.batch_size));
  job.data.print_remarks();
  log::info("strategy  {}, {}{} on {}, over {}", settings.strategy.type,
            counted(job.plan.workers, "worker"),
            job.plan.servers > 0 ? " and " + counted(job.plan.servers, "server") : "",
            counted(cores.budget, "core"), gloo ? "Gloo" : "shared memory");
  log::info("output    {}", settings.output.string());
}

// The summary of a run that has not ended well: how far its newest checkpoint got.
void write_status(const Job& job, std::string_view status, std::string_view error = {}) {
  const RunFolder folder{job.settings.output};
  const std::vector<int64_t> steps = folder.history().steps();
  Json summary{
      {"status", status}, {"steps", steps.empty() ? 0 : steps.back()}, {"restarts", job.restarts}};
  if (!error.empty()) summary["error"] = error;
  write_json(folder.summary(), summary);
}

int64_t earlier_restarts(const RunFolder& folder) {
  try {
    return read_json(folder.summary()).at("restarts");
  } catch (const std::exception&) {
    return 0;  // a new run has no summary, and a damaged one should not stop a resume
  }
}

// Returns the folder of the checkpoint to go on from, if there is one.
fs::path find_start(const Job& job, const RunFolder& folder) {
  const std::optional<PinnedCheckpoint> newest = folder.history().newest();
  const int64_t step = newest ? Progress::of(newest->checkpoint).step : 0;
  if (newest) check_resumable(job, newest->checkpoint);
  folder.history().set_aside_after(step);
  folder.history().remove_drafts();
  if (!newest) return {};
  log::info("Resuming from step {}", with_commas(step));
  return newest->checkpoint.folder();
}

class Attempts {
 public:
  Attempts(Job& job, const Cores& cores, const File& lock, int64_t trial_warmup)
      : job_(job),
        folder_{job.settings.output},
        specs_(rank_specs(job, cores)),
        lock_(lock),
        trial_warmup_(trial_warmup) {}

  // Only a lost rank is worth another attempt: an error that a rank reports would just repeat.
  Launched run(fs::path start) {
    for (int64_t fruitless = 0;; ++fruitless) {
      try {
        return attempt(start);
      } catch (const RankLost& error) {
        ProgressLine::clear();
        if (supervisor_.stop_signal() != 0) throw;
        const fs::path before = std::exchange(start, find_start(job_, folder_));
        if (start != before) fruitless = 0;
        const int64_t allowed = job_.settings.cluster.max_restarts;
        if (fruitless >= allowed) throw;
        log::warning("{}. Starting again ({} of {})", error.what(), fruitless + 1, allowed);
        ++job_.restarts;
      }
    }
  }

 private:
  Launched attempt(const fs::path& start) {
    write_status(job_, "running");
    const Rendezvous rendezvous = Rendezvous::serve();
    const Board board(static_cast<int>(specs_.size()),
                      write_orders(job_, {start, rendezvous.port(), trial_warmup_}));
    if (!supervisor_.run(specs_, board, lock_.descriptor(),
                         job_.settings.cluster.timeout_seconds)) {
      write_status(job_, "interrupted");
    }
    ProgressLine::clear();
    const bool interrupted = read_json(folder_.summary()).at("status") == "interrupted";
    return {interrupted || trial_warmup_ > 0 ? board.stop_signal() : 0, supervisor_.peak_memory()};
  }

  Job& job_;
  RunFolder folder_;
  std::vector<RankSpec> specs_;
  const File& lock_;
  int64_t trial_warmup_;
  Supervisor supervisor_;
};

}  // namespace

Launched launch(Job& job, const LaunchOptions& options) {
  Settings& settings = job.settings;
  const Cores cores = Cores::detect();
  const Machine machine = this_machine(cores, settings.cluster.uses_gloo());
  Estimate estimate = fit(job, machine);
  check_memory(job, estimate, machine);
  if (settings.output.empty()) settings.output = new_run_folder(settings.model.type);
  const RunFolder folder{settings.output};
  const File lock = claim(folder, options.resuming);
  const fs::path start = find_start(job, folder);
  if (!start.empty()) {
    const Checkpoint resumed(start);
    estimate = fit(job, machine, &resumed);
    check_memory(job, estimate, machine);
  }
  job.restarts = earlier_restarts(folder);

  Attempts attempts(job, cores, lock, options.trial_warmup);
  write_json(folder.config(), write_options(settings));
  write_json(folder.plan(), describe_plan(job, estimate));
  print_header(job, cores);
  try {
    return attempts.run(start);
  } catch (const std::exception& error) {
    ProgressLine::clear();
    try {
      folder.history().remove_drafts();
      write_status(job, "failed", error.what());
    } catch (const std::exception& second) {  // as on a full disk: the first cause matters more
      log::warning("{}", second.what());
    }
    throw;
  }
}

}  // namespace disttrain
