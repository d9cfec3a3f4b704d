#pragma once

#include <deque>
#include <vector>

#include "core/stopwatch.h"
#include "data/prefetcher.h"
#include "engine/engine.h"
#include "train/job.h"
#include "train/progress.h"

namespace disttrain {

// Where a worker's time in training steps goes, and the bytes that it accounts for.
struct StepCosts {
  double data = 0;
  double compute = 0;
  double communication = 0;
  double update = 0;
  double bytes = 0;
  int64_t steps = 0;
  int64_t samples = 0;
};

// Does the work of training steps on one worker. Steps are numbered from 1 over the whole run.
class Stepper {
 public:
  Stepper(const Job& job, const Progress& start, Engine& engine, Processor& processor,
          Groups& groups);

  // Of all epochs, which is the schedule's span.
  int64_t total_steps() const { return total_steps_; }
  int64_t steps_left_in_epoch(int64_t position) const;

  // What the schedule multiplies this step's learning rate by.
  double rate_factor(int64_t number) const;

  // A synchronous step. Returns all workers' votes together. A GPU may run on towards step `limit`
  // meanwhile; wishes to save or stop then come back with the last step that it took.
  Vote step(int64_t number, int64_t limit, Vote vote);

  // Spent on steps that `step` has yet to report.
  double seconds_ahead() const { return pace_ * static_cast<double>(verdicts_.size()); }

  // A stale step. Returns this worker's own vote.
  Vote step_alone(int64_t number);

  // Runs `action`, and charges the time that it does not spend on the wire to `bucket`.
  template <class Action>
  void charge(double StepCosts::* bucket, const Action& action) {
    const Stopwatch watch;
    const Usage before = usage();
    action();
    const Usage after = usage();
    costs.communication += after.seconds - before.seconds;
    costs.bytes += static_cast<double>(after.bytes_sent - before.bytes_sent);
    costs.*bucket += watch.seconds() - (after.seconds - before.seconds);
  }

  StepCosts costs;
  LossScale loss_scale;

 private:
  BatchRequest request_for(int64_t number) const;
  void fill(int64_t number, std::vector<Batch>& passes) const;
  void prefetch_from(int64_t number);
  std::span<const Batch> take_batches(int64_t number);
  StepTerms terms_for(int64_t number) const;
  bool lower_loss_scale(int64_t number);
  Tally compute_gradients(int64_t number);
  void run_queued(Range steps, const Vote& vote);
  Update update_for(int64_t number) const;
  Usage usage() const;
  Timeline* timeline() const { return groups_.workers.timeline; }

  const Job& job_;
  Progress start_;
  int64_t total_steps_;
  Engine& engine_;
  Processor& processor_;
  Groups& groups_;
  std::deque<Vote> verdicts_;  // of steps that a queue has taken ahead of the trainer
  double pace_ = 0;            // seconds a step of theirs
  int64_t queued_at_once_ = 1;
  std::vector<Batch> claimed_;  // an asynchronous worker cannot know its next batch ahead
  std::unique_ptr<Prefetcher> prefetcher_;
};

}  // namespace disttrain
