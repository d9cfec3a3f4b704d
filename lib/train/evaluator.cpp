#include "train/evaluator.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "core/text.h"
#include "report/metrics_file.h"
#include "train/compatibility.h"
#include "train/evaluate.h"
#include "train/processors.h"
#include "train/progress.h"

namespace disttrain {
namespace {

bool has_ended(const RunFolder& folder) {
  if (fs::exists(folder.summary()) && read_json(folder.summary()).at("status") != "running")
    return true;
  return !fs::exists(folder.lock()) ||
         File(folder.lock(), O_WRONLY).lock(/*wait=*/false);  // it was killed
}

// Drops a line that a crash cut short, and returns the steps of the others.
std::set<int64_t> scored_steps(const File& log, Split split) {
  fs::resize_file(log.path(), bytes_through(log.path(), std::numeric_limits<int64_t>::max()));
  std::set<int64_t> steps;
  for (const Json& event : read_events(log.path())) {
    if (event.at("split") == name_of(split)) steps.insert(event.at("step").get<int64_t>());
  }
  return steps;
}

}  // namespace

Split held_out_split(const Job& job) {
  return job.dataset->size(Split::validation) > 0 ? Split::validation : Split::test;
}

std::string describe_evaluation(Json event) {
  const std::string lead = fmt::format("step {}   {}: ", with_commas(event.at("step")),
                                       event.at("split").get<std::string>());
  const bool is_best = event.value("best_step", Json()) == event.at("step");
  for (const char* key : {"step", "epoch", "split", "best_step"}) event.erase(key);
  return lead + describe_scores(event) + (is_best ? "   (the best so far)" : "");
}

Json evaluation_event(const Checkpoint& checkpoint, Split split, const Scores& scores) {
  const Progress progress = Progress::of(checkpoint);
  return event_of(progress.step, progress.epoch, name_of(split), scores);
}

std::optional<Scores> score_checkpoint(const Job& job, const Checkpoint& checkpoint, Split split,
                                       const std::function<bool()>& wants_stop,
                                       const OutputObserver& observe) {
  check_resumable(job, checkpoint);
  return score_weights(job, rows_of(checkpoint), split, wants_stop, observe);
}

std::optional<Scores> score_weights(const Job& job, const RowSource& weights, Split split,
                                    const std::function<bool()>& wants_stop,
                                    const OutputObserver& observe) {
  LoneWorker alone(job.settings, job.graph, weights);
  return evaluate(job, split, alone.engine, *alone.processor, wants_stop, observe);
}

void watch_run(const Job& job, const RunFolder& folder, Split split,
               const std::function<bool()>& wants_stop,
               const std::function<void(const Json&)>& on_scored, const Scorer& elsewhere) {
  const File log(folder.evaluations(), O_WRONLY | O_CREAT | O_APPEND);
  if (!log.lock(/*wait=*/false))
    throw InputError("another evaluator is watching {}", folder.path.string());
  std::set<int64_t> done = scored_steps(log, split);
  const CheckpointHistory history = folder.history();
  for (bool ended = false; !ended && !wants_stop();) {
    ended = has_ended(folder);
    for (const int64_t step : history.steps()) {
      if (!done.insert(step).second) continue;
      const std::optional<PinnedCheckpoint> pinned = history.open(step);
      if (!pinned) continue;
      const auto scores = elsewhere ? elsewhere(pinned->checkpoint, split)
                                    : score_checkpoint(job, pinned->checkpoint, split, wants_stop);
      if (!scores) return;
      Json event = evaluation_event(pinned->checkpoint, split, *scores);
      if (split == Split::validation) {  // the test part chooses nothing
        history.rate(step, job.settings.checkpoint.rating_of(*scores), "evaluator");
        event["best_step"] =
            history.best(job.settings.checkpoint.monitor_name()).value_or(RatedStep{step, {}}).step;
      }
      log.write(event.dump() + "\n");
      on_scored(event);
    }
    if (!ended) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace disttrain
