#include <cstdio>
#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "ops/executor.h"
#include "train/evaluator.h"

namespace disttrain {
namespace {

Split choose_split(const Job& job, const std::string& name, bool watch) {
  Split split = name == "validation" ? Split::validation : Split::test;
  if (name.empty() && (watch || job.dataset->size(split) == 0)) split = held_out_split(job);
  if (job.dataset->size(split) == 0)
    throw InputError("this run's data has no {} part", name_of(split));
  return split;
}

}  // namespace

int eval_command(const Target& run, const std::string& split_name, bool watch) {
  const Job job = Job::prepare(load_run(run), catalogues());
  const RunFolder folder{job.settings.output};
  const Split split = choose_split(job, split_name, watch);
  // As many threads as training had, since their number can change a product's last bit.
  prepare_to_compute(static_cast<int>(job.settings.cluster.threads.value_or(1)));
  const auto never = [] { return false; };
  const auto report = [&](const Json& event) {
    fmt::print("{}\n", describe_evaluation(event));
    std::fflush(stdout);
    write_results(run, event);
  };
  if (watch) {
    watch_run(job, folder, split, never, report);
    return 0;
  }
  const std::optional<PinnedCheckpoint> newest = folder.history().newest();
  if (!newest) throw InputError("{} has no checkpoint yet", run.path);
  const Checkpoint& checkpoint = newest->checkpoint;
  report(evaluation_event(checkpoint, split,
                          score_checkpoint(job, checkpoint, split, never).value_or(Scores{})));
  return 0;
}

}  // namespace disttrain
