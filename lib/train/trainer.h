#pragma once

#include <memory>
#include <optional>

#include "train/recorder.h"
#include "train/stepper.h"
#include "train/supervision.h"

namespace disttrain {

// The training loop of one worker.
class Trainer {
 public:
  // The metrics file keeps its first `metrics_bytes`.
  Trainer(const Job& job, const Origin& origin, const Progress& start, int64_t metrics_bytes,
          Groups& groups, Supervision supervision);

  // Trains to the end, or until any worker wants to stop. Either way it leaves a checkpoint.
  void run();

  // Trains to the end for timing alone: nothing is scored or saved. The first steps do not count.
  void run_trial(int64_t warmup_steps);

 private:
  bool is_done() const { return progress_.step >= last_step_; }
  bool is_epoch_done() const { return progress_.position >= job_.epoch_size(); }
  bool is_validation_scheduled() const;
  bool is_validation_due() const { return is_done() || is_validation_scheduled(); }
  bool is_save_due() const;
  std::optional<int64_t> epochs_between_validations() const;
  int64_t next_halt() const;
  Vote own_vote() const;

  // Takes one step; or under a stale plan as many as there are until `limit` or the epoch's end.
  Vote advance(int64_t limit);
  Vote stale_stretch(int64_t& last);

  // These return false if a worker wants to stop.
  bool train();
  bool score_and_log();
  bool restore_best();
  bool score_test();
  std::optional<Scores> score(Split split);
  void judge(const Scores& validation);

  void save();
  void finish(std::string_view status);

  const Job& job_;
  Group& workers_;
  Supervision supervision_;
  Progress progress_;
  Engine engine_;
  std::unique_ptr<Processor> processor_;
  Stepper stepper_;
  int64_t last_step_;
  int64_t saved_step_;
  int64_t timed_from_;      // the step after which `stepper_.costs` began
  int64_t model_step_ = 0;  // whose weights the run ends with
  bool ran_out_of_patience_ = false;
  Stopwatch since_start_;
  Stopwatch since_save_;
  std::unique_ptr<Recorder> recorder_;  // on worker 0
};

}  // namespace disttrain
