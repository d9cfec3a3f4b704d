#pragma once

#include <future>
#include <map>
#include <memory>
#include <string>

#include "report/metrics_file.h"
#include "report/progress_bar.h"
#include "train/job.h"
#include "train/progress.h"
#include "train/run_folder.h"

namespace disttrain {

// The chief worker's duties: the terminal, and everything in the run's folder but the shards.
class Recorder {
 public:
  // `state` is that of the checkpoint resumed from, if any.
  Recorder(const Job& job, const Json* state, const Progress& start, int64_t last_step);

  void on_step(const Progress& progress);
  void on_scores(const Progress& progress, Split split, const Scores& scores);
  void print_epoch(const Progress& progress) const;

  // Makes the folder that shards are written into.
  void begin_checkpoint(int64_t step);

  // Syncs and publishes it in the background.
  void end_checkpoint(const Progress& progress, std::vector<std::string> files);

  void export_model(int64_t step);
  void write_summary(const Progress& progress, std::string_view status);

 private:
  void wait_for_checkpoint();

  const Job& job_;
  RunFolder folder_;
  MetricsFile metrics_;
  ProgressBar bar_;
  std::map<Split, Scores> latest_;
  std::unique_ptr<Draft> draft_;
  std::future<void> publishing_;
};

}  // namespace disttrain
