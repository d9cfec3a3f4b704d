#pragma once

#include <cstdint>

#include "checkpoint/checkpoint.h"
#include "core/json.h"
#include "ops/loss.h"
#include "ps/protocol.h"

namespace disttrain {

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

  double samples_per_second() const { return static_cast<double>(samples) / seconds; }

  Json to_json() const;
  static Progress of(const Checkpoint& checkpoint);
};

}  // namespace disttrain
