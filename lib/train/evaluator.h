#pragma once

#include <functional>
#include <optional>

#include "report/scores.h"
#include "store/persistence.h"
#include "train/evaluate.h"
#include "train/job.h"
#include "train/run_folder.h"

// Scores checkpoints, in this process alone.
namespace disttrain {

// The validation part if the data has one, or else the test part.
Split held_out_split(const Job& job);

// A line of evaluations.jsonl, for people.
std::string describe_evaluation(Json event);
Json evaluation_event(const Checkpoint& checkpoint, Split split, const Scores& scores);

// Returns nothing if `wants_stop` cut it short.
std::optional<Scores> score_checkpoint(const Job& job, const Checkpoint& checkpoint, Split split,
                                       const std::function<bool()>& wants_stop,
                                       const OutputObserver& observe = {});

std::optional<Scores> score_weights(const Job& job, const RowSource& weights, Split split,
                                    const std::function<bool()>& wants_stop,
                                    const OutputObserver& observe = {});

using Scorer = std::function<std::optional<Scores>(const Checkpoint&, Split)>;

// Scores each checkpoint of the run that no evaluator has yet, into its evaluations.jsonl, until
// the run has ended and its last checkpoint is scored. `on_scored` gets each new line.
void watch_run(const Job& job, const RunFolder& folder, Split split,
               const std::function<bool()>& wants_stop,
               const std::function<void(const Json&)>& on_scored, const Scorer& elsewhere = {});

}  // namespace disttrain
