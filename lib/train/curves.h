#pragma once

#include "ops/executor.h"
#include "report/metrics_file.h"
#include "report/tensorboard.h"
#include "train/job.h"
#include "train/progress.h"

namespace disttrain {

// What people watch a run by: progress.jsonl, and TensorBoard's files.
class Curves {
 public:
  Curves(const Job& job, const Progress& start, int64_t last_step);

  // `tally` is that of the steps since the last call.
  void on_commit(const Progress& progress, const Tally& tally, double learning_rate);
  void on_scores(const Progress& progress, Split split, const Scores& scores);
  static int64_t epochs_between_weights(const Settings& settings);
  void on_weights(const Progress& progress, std::span<const ParameterView> weights);

 private:
  const Job& job_;
  int64_t last_step_;
  int64_t interval_;  // steps between points
  Progress before_;   // at the last point, with the tally since
  MetricsFile file_;
  TensorBoard board_;
};

}  // namespace disttrain
