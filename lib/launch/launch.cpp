#include "launch/launch.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/environment.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/attempt.h"
#include "launch/claim.h"
#include "launch/describe_plan.h"
#include "report/progress_bar.h"
#include "train/compatibility.h"
#include "train/progress.h"

namespace disttrain {
namespace {

void print_header(const Job& job, Crew& crew, const Arrangement& arrangement) {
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
  print_remarks(job.data.remarks);
  const char* wire = gloo                          ? "Gloo"
                     : job.plan.hosts.count() == 1 ? "shared memory"
                     : job.plan.is_layered()       ? "shared memory and Gloo"
                                                   : "Gloo";
  log::info("strategy  {}, {}{} on {}, over {}", settings.strategy.type,
            counted(job.plan.workers, "worker"),
            job.plan.servers > 0 ? " and " + counted(job.plan.servers, "server") : "",
            crew.is_alone() ? counted(Cores::detect().budget, "core")
                            : counted(job.plan.hosts.count(), "host"),
            wire);
  if (!crew.is_alone()) {
    const NodeInfo& own = crew.members()[0].info;
    log::info("node 0 runs {}, on {} of {}", arrangement.duties[0].describe(), own.address,
              own.name);
  }
  if (settings.uses_gpus()) {
    log::info(
        "device    {}; {}",
        settings.device == Settings::Device::cuda ? crew.members()[0].info.gpus.name : "simulated",
        describe_residence(job));
  }
  log::info("output    {}", settings.output.string());
  for (size_t index = 0; index < job.graph.parameters.size(); ++index) {
    const Parameter& parameter = job.graph.parameters[index];
    if (parameter.is_trained())
      log::detail("placed    {} {}: {}", parameter.name, parameter.shape,
                  job.plan.placements[index].describe());
  }
}

Json earlier_summary(const RunFolder& folder) {
  try {
    Json summary = read_json(folder.summary());
    if (summary.at("restarts").is_number_integer()) return summary;
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): absent, or damaged
  }
  return {{"restarts", 0}};
}

// The summary of a run that has not ended well: how far its newest checkpoint got. Until it gets
// further, an earlier end's model is still the run's.
void write_status(const Job& job, std::string_view status, std::string_view error = {}) {
  const RunFolder folder{job.settings.output};
  const std::vector<int64_t> steps = folder.history().steps();
  Json summary{
      {"status", status}, {"steps", steps.empty() ? 0 : steps.back()}, {"restarts", job.restarts}};
  const Json earlier = earlier_summary(folder);
  if (earlier.contains("model_step") && earlier.value("steps", Json()) == summary["steps"]) {
    for (const char* key : {"model_step", "metrics"})
      summary[key] = earlier.value(key, Json::object());
  }
  if (!error.empty()) summary["error"] = error;
  write_json(folder.summary(), summary);
}

// Returns the folder of the checkpoint to go on from, if there is one.
fs::path find_start(const Job& job, const RunFolder& folder) {
  const std::optional<PinnedCheckpoint> newest = folder.history().newest();
  const int64_t step = newest ? Progress::of(newest->checkpoint).step : 0;
  if (newest) check_resumable(job, newest->checkpoint);
  if (!newest && fs::exists(folder.model())) {
    throw InputError(
        "{} has a model but no checkpoint to go on from, and starting again would replace it. "
        "Choose another output, with that file as model.weights",
        folder.path.string());
  }
  folder.history().set_aside_after(step);
  folder.history().remove_drafts();
  if (!newest) return {};
  log::info("Resuming from step {}", with_commas(step));
  return newest->checkpoint.folder();
}

class Attempts {
 public:
  // Any plan that cannot run is refused here, before the run has a folder.
  Attempts(Job& job, Crew& crew)
      : job_(job),
        crew_(crew),
        given_(job.settings.cluster),
        arrangement_(arrange(job, crew, given_, nullptr)) {
    prepare_others(job, crew);
  }

  // Only a lost rank is worth another attempt: an error that a rank reports would just repeat.
  Launched run(fs::path start, const File& lock) {
    const RunFolder folder{job_.settings.output};
    Supervisor& supervisor = *supervisor_;
    for (int64_t fruitless = 0;; ++fruitless) {
      try {
        if (job_.restarts > first_restarts_) prepare_others(job_, crew_);
        write_status(job_, "running");
        const auto [signal, saved] =
            run_attempt(job_, crew_, arrangement_, supervisor, start, lock.descriptor());
        if (!saved) write_status(job_, "interrupted");
        ProgressLine::clear();
        const bool interrupted = read_json(folder.summary()).at("status") == "interrupted";
        return {interrupted || job_.trial_warmup > 0 ? signal : 0, supervisor.peak_memory()};
      } catch (const RankLost& error) {
        ProgressLine::clear();
        if (supervisor.stop_signal() != 0) throw;
        const fs::path before = std::exchange(start, find_start(job_, folder));
        if (start != before) fruitless = 0;
        const int64_t allowed = job_.settings.cluster.max_restarts;
        if (fruitless >= allowed || !crew_.can_mend()) throw;
        log::warning("{}. Starting again ({} of {})", error.what(), fruitless + 1, allowed);
        ++job_.restarts;
        if (crew_.mend()) settle(start, /*is_changed=*/true);
      }
    }
  }

  // Fixes the plan for a start, and writes it down.
  void settle(const fs::path& start, bool is_changed = false) {
    if (is_changed) given_.workers.reset();
    if (!is_changed) {
      first_restarts_ = job_.restarts;
      supervisor_ = std::make_unique<Supervisor>();  // from here on, a signal means "save"
    }
    if (!start.empty() || is_changed) {
      const std::optional<Checkpoint> resumed =
          start.empty() ? std::nullopt : std::optional(Checkpoint(start));
      arrangement_ = arrange(job_, crew_, given_, resumed ? &*resumed : nullptr);
    }
    // What a launcher or a host list decides is decided again at each start.
    Settings written = job_.settings;
    if (!job_.hosts.of_workers.empty()) written.cluster = given_;
    const RunFolder folder{job_.settings.output};
    write_json(folder.config(), write_options(written));
    write_json(folder.plan(), describe_plan(job_, arrangement_.estimate));
    print_header(job_, crew_, arrangement_);
  }

 private:
  Job& job_;
  Crew& crew_;
  ClusterSettings given_;
  Arrangement arrangement_;
  int64_t first_restarts_ = 0;
  std::unique_ptr<Supervisor> supervisor_;
};

// A requeued job that began again from nothing would lose its run in silence.
void check_requeue(const RunFolder& folder) {
  const std::string restarts = environment_variable("SLURM_RESTART_COUNT");
  if (restarts.empty() || restarts == "0" || folder.holds_run()) return;
  throw InputError(
      "Slurm has requeued this job, but there is no run in {}. The output must be on a disk that "
      "lasts, and that every node can see. "
      "To start afresh, submit a new job",
      folder.path.string());
}

}  // namespace

Launched launch(Job& job, Crew& crew, bool resuming) {
  Settings& settings = job.settings;
  if (job.trial_warmup == 0) check_requeue({settings.output});
  Attempts attempts(job, crew);
  if (settings.output.empty()) settings.output = new_run_folder(settings.model.type);
  const RunFolder folder{settings.output};
  const File lock = claim(folder, resuming);
  if (job.trial_warmup == 0) log::copy_to(folder.log());
  const fs::path start = find_start(job, folder);
  job.restarts = earlier_summary(folder)["restarts"];
  attempts.settle(start);
  try {
    return attempts.run(start, lock);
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
