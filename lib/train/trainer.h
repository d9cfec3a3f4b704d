#pragma once

#include <functional>
#include <memory>

#include "data/prefetcher.h"
#include "engine/engine.h"
#include "train/recorder.h"

namespace disttrain {

// The training loop of one worker.
class Trainer {
 public:
  Trainer(const Job& job, const Origin& origin, Group& workers, Group& cluster,
          std::function<bool()> wants_stop);

  // Trains to the end, or until any worker wants to stop. Either way it leaves a checkpoint.
  void run();

 private:
  BatchRequest request_for(int64_t index) const;
  bool is_done() const { return progress_.step >= last_step_; }
  bool is_epoch_done() const { return progress_.position >= job_.train_size(); }
  bool is_save_due() const;

  // These return false if a worker wants to stop.
  bool train();
  bool step();
  bool score_epoch();
  bool score_test();

  void save();

  const Job& job_;
  Group& workers_;
  std::function<bool()> wants_stop_;
  const Progress start_;
  Progress progress_;
  int64_t total_steps_;  // of all epochs, which is the schedule's span
  int64_t last_step_;
  int64_t saved_step_;
  Stopwatch since_save_;
  Engine engine_;
  Executor executor_;
  std::unique_ptr<Recorder> recorder_;  // on worker 0
  std::vector<float> output_gradient_;
  Prefetcher prefetcher_;
};

}  // namespace disttrain
