#pragma once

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
  Stepper(const Job& job, const Progress& start, Engine& engine, Executor& executor,
          Groups& groups);

  // Of all epochs, which is the schedule's span.
  int64_t total_steps() const { return total_steps_; }
  int64_t steps_left_in_epoch(int64_t position) const;

  // What the schedule multiplies this step's learning rate by.
  double rate_factor(int64_t number) const;

  // A synchronous step. Returns all workers' votes together.
  Vote step(int64_t number, Vote vote);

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

 private:
  BatchRequest request_for(int64_t number) const;
  void fill(int64_t number, std::vector<Batch>& passes) const;
  Tally compute_gradients(int64_t number);
  Update update_for(int64_t number) const;
  Usage usage() const;
  Timeline* timeline() const { return groups_.workers.timeline; }

  const Job& job_;
  Progress start_;
  int64_t total_steps_;
  Engine& engine_;
  Executor& executor_;
  Groups& groups_;
  std::vector<float> output_gradient_;
  std::vector<Batch> claimed_;  // an asynchronous worker cannot know its next batch ahead
  Prefetcher prefetcher_;
};

}  // namespace disttrain
