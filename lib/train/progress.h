#pragma once

#include <cstdint>

#include "checkpoint/checkpoint.h"
#include "core/json.h"
#include "ops/loss.h"
#include "optim/loss_scale.h"
#include "ps/protocol.h"

namespace disttrain {

// What early stopping has seen. Values are the monitored metric, negated if higher is better.
struct Patience {
  int64_t best_step = 0;  // 0 before the first validation
  double best = 0;
  double last_gain = 0;  // the value at the last gain that was large enough
  int64_t waited = 0;    // validations since

  Patience after(int64_t step, double value, double min_delta) const;
};

// How far a run has come. With the weights and optimizer state, it is all that the future needs.
struct Progress {
  int64_t step = 0;
  int64_t epoch = 1;
  int64_t position = 0;  // samples of this epoch that are done
  Tally tally{};         // over those samples
  int64_t samples = 0;
  double seconds = 0;         // in training steps
  double seconds_saving = 0;  // for which training stood still
  Staleness staleness{};
  int64_t earlier_steps = 0;  // that the optimizer's state had seen before a warm start
  Patience patience{};
  LossScale loss_scale{};

  double samples_per_second() const { return static_cast<double>(samples) / seconds; }

  Json to_json() const;
  static Progress from(const Json& fields);
  static Progress of(const Checkpoint& checkpoint);
};

}  // namespace disttrain
