#pragma once

#include <cstdint>

#include "core/json.h"
#include "ops/loss.h"

namespace disttrain {

// How far a run has come. With the weights and optimizer state, it is all that the future needs.
struct Progress {
  int64_t step = 0;
  int64_t epoch = 1;
  int64_t position = 0;  // samples of this epoch that are done
  Tally tally{};         // over those samples
  int64_t samples = 0;
  double seconds = 0;  // in training steps

  double samples_per_second() const { return static_cast<double>(samples) / seconds; }

  Json to_json() const;
  static Progress from_json(const Json& fields);
};

}  // namespace disttrain
