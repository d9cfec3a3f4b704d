#include "launch/launch.h"

#include <nlohmann/json.hpp>

#include "comm/rendezvous.h"
#include "config/describe.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/claim.h"
#include "launch/rank.h"
#include "launch/supervisor.h"
#include "report/progress_bar.h"
#include "train/compatibility.h"
#include "train/progress.h"

namespace disttrain {
namespace {

std::vector<RankSpec> rank_specs(const Job& job, const Cores& cores) {
  const auto environment = [](int64_t threads) {
    // Idle OpenMP threads would otherwise spin for 200 ms, on cores that servers need.
    return std::vector{fmt::format("OMP_NUM_THREADS={}", threads),
                       fmt::format("MKL_NUM_THREADS={}", threads), std::string("KMP_BLOCKTIME=1")};
  };
  std::vector<RankSpec> specs;
  specs.reserve(job.plan.workers + job.plan.servers);
  for (int worker = 0; worker < job.plan.workers; ++worker) {
    specs.push_back({"worker", worker, cores.for_worker(worker, job.plan.workers),
                     environment(job.settings.cluster.threads.value_or(1))});
  }
  // A server works while the workers wait for it, so it may use any of their cores.
  for (int server = 0; server < job.plan.servers; ++server) {
    specs.push_back({"server", server, cores.all(), environment(1)});
  }
  return specs;
}

void print_header(const Job& job, const Cores& cores) {
  const Settings& settings = job.settings;
  std::string splits;
  for (const Split split : {Split::train, Split::validation, Split::test}) {
    const int64_t size = job.dataset->size(split);
    if (size > 0) splits += fmt::format(", {} {}", with_commas(size), name_of(split));
  }
  const bool gloo = settings.cluster.transport == ClusterSettings::Transport::gloo;
  log::info("model     {}, {}", settings.model.type,
            counted(job.graph.trained_size(), "parameter"));
  log::info("data      {}{}; batches of {}", settings.dataset.type, splits,
            with_commas(job.batch_size));
  log::info("strategy  {}, {}{} on {}, over {}", settings.strategy.type,
            counted(job.plan.workers, "worker"),
            job.plan.servers > 0 ? " and " + counted(job.plan.servers, "server") : "",
            counted(cores.budget, "core"), gloo ? "Gloo" : "shared memory");
  log::info("output    {}", settings.output.string());
}

// The summary of a run that has not ended well: how far its newest checkpoint got.
void write_status(const RunFolder& folder, std::string_view status, std::string_view error = {}) {
  const std::vector<int64_t> steps = folder.history().steps();
  Json summary{{"status", status}, {"steps", steps.empty() ? 0 : steps.back()}, {"restarts", 0}};
  if (!error.empty()) summary["error"] = error;
  write_json(folder.summary(), summary);
}

// Returns the folder of the checkpoint to go on from, if there is one.
fs::path find_start(const Job& job, const RunFolder& folder) {
  const std::optional<Checkpoint> checkpoint = folder.history().recover();
  if (!checkpoint) return {};
  check_resumable(job, *checkpoint);
  log::info("Resuming from step {}",
            with_commas(Progress::from_json(checkpoint->state().at("progress")).step));
  return checkpoint->folder();
}

}  // namespace

void fit_to_machine(Job& job, const Cores& cores) {
  // Below this many samples each, more workers only add traffic.
  constexpr int64_t least_share = 8;
  const ClusterSettings& cluster = job.settings.cluster;
  const int64_t useful = job.graph.signature.is_graph ? cores.budget : job.batch_size / least_share;
  const int64_t workers = cluster.workers.value_or(
      std::max<int64_t>(1, std::min(useful, cores.budget / cluster.threads.value_or(1))));
  const int64_t threads = cluster.threads.value_or(std::max<int64_t>(1, cores.budget / workers));
  job.place(static_cast<int>(workers), static_cast<int>(threads));
}

int launch(Job& job, bool resuming) {
  const Cores cores = Cores::detect();
  fit_to_machine(job, cores);
  Settings& settings = job.settings;
  if (settings.output.empty()) settings.output = new_run_folder(settings.model.type);
  const RunFolder folder{settings.output};
  const File lock = claim(folder, resuming);
  const fs::path start = find_start(job, folder);

  Supervisor supervisor;
  write_json(folder.config(), write_options(settings));
  write_status(folder, "running");
  print_header(job, cores);
  try {
    const Rendezvous rendezvous = Rendezvous::serve();
    const std::vector<RankSpec> specs = rank_specs(job, cores);
    const Board board(static_cast<int>(specs.size()), orders_for(job, start, rendezvous.port()));
    if (!supervisor.run(specs, board, lock.descriptor())) write_status(folder, "interrupted");
    ProgressBar::clear();
    return read_json(folder.summary()).at("status") == "interrupted" ? board.stop_signal() : 0;
  } catch (const std::exception& error) {
    ProgressBar::clear();
    try {
      folder.history().remove_drafts();
      write_status(folder, "failed", error.what());
    } catch (const std::exception& second) {  // as on a full disk: the first cause matters more
      log::warning("{}", second.what());
    }
    throw;
  }
}

}  // namespace disttrain
