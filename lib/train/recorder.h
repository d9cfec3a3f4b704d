#pragma once

#include <future>
#include <map>
#include <memory>
#include <string>

#include "report/metrics_file.h"
#include "report/progress_bar.h"
#include "train/curves.h"
#include "train/job.h"
#include "train/progress.h"
#include "train/run_folder.h"
#include "train/stepper.h"

namespace disttrain {

// The chief worker's duties: the terminal, and everything in the run's folder but the shards.
class Recorder {
 public:
  Recorder(const Job& job, int64_t metrics_bytes, const Progress& start, int64_t last_step);

  void on_step(const Progress& progress);
  void on_commit(const Progress& progress, const Tally& tally, double learning_rate) {
    if (job_.trial_warmup == 0) curves_.on_commit(progress, tally, learning_rate);
  }
  void on_weights(const Progress& progress, std::span<const ParameterView> weights) {
    curves_.on_weights(progress, weights);
  }
  void on_scores(const Progress& progress, Split split, const Scores& scores);
  void print_scores(const Progress& progress, bool with_validation) const;
  // The summary's validation scores become those of this earlier step.
  void on_restored(int64_t step, const Scores& validation);

  // Makes the folder that shards are written into.
  void begin_checkpoint(int64_t step);

  // Syncs and publishes it in the background.
  void end_checkpoint(const Progress& progress, std::vector<std::string> files);
  void wait_for_checkpoint();

  bool beats_best(const Scores& validation);
  void rate_checkpoint(int64_t step, const Scores& validation);

  void export_model(int64_t step);

  // `costs` are each worker's, over `timed_steps`.
  void write_summary(const Progress& progress, std::string_view status,
                     std::span<const StepCosts> costs, int64_t timed_steps);

 private:
  const Job& job_;
  RunFolder folder_;
  MetricsFile metrics_;
  Curves curves_;
  ProgressBar bar_;
  std::map<Split, Scores> latest_;
  std::optional<int64_t> model_step_;
  std::unique_ptr<Draft> draft_;
  std::future<void> publishing_;
};

}  // namespace disttrain
