#include <cstdio>
#include <nlohmann/json.hpp>
#include <thread>

#include "cmd/commands.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "ops/executor.h"
#include "train/evaluator.h"

namespace disttrain {
namespace {

// A watcher is often started along with its job, which makes the folder once its data is ready.
void wait_for_run(const RunFolder& folder) {
  constexpr double patience_seconds = 30;
  if (folder.holds_run()) return;
  log::info("Waiting up to {} s for a run in {}", patience_seconds, folder.path.string());
  for (const Stopwatch watch; !folder.holds_run() && watch.seconds() < patience_seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

Split choose_split(const Job& job, const std::string& name, bool watch) {
  Split split = name == "validation" ? Split::validation : Split::test;
  if (name.empty() && (watch || job.dataset->size(split) == 0)) split = held_out_split(job);
  if (job.dataset->size(split) == 0)
    throw InputError("this run's data has no {} part", name_of(split));
  return split;
}

}  // namespace

int eval_command(const Target& run, const std::string& split_name, bool watch) {
  if (watch) wait_for_run({run.path});
  const Job job = Job::prepare(load_run(run), catalogues());
  const RunFolder folder{job.settings.output};
  const Split split = choose_split(job, split_name, watch);
  // As many threads as training had, since their number can change a product's last bit.
  prepare_to_compute(static_cast<int>(job.settings.cluster.threads.value_or(1)));
  const auto never = [] { return false; };
  const auto report = [&](const Json& event) {
    fmt::print("{}\n", describe_evaluation(event));
    std::fflush(stdout);
    write_results(run.json, event);
  };
  if (watch) {
    watch_run(job, folder, split, never, report);
    return 0;
  }
  const std::optional<PinnedCheckpoint> model = folder.open_model();
  if (!model) throw InputError("{} has no checkpoint yet", run.path);
  const Checkpoint& checkpoint = model->checkpoint;
  report(evaluation_event(checkpoint, split,
                          score_checkpoint(job, checkpoint, split, never).value_or(Scores{})));
  return 0;
}

}  // namespace disttrain
