#pragma once

#include <cstdint>

#include "core/stopwatch.h"

namespace disttrain {

// One line on standard error, redrawn in a terminal. Elsewhere, a plain line now and then.
class ProgressBar {
 public:
  struct Reading {
    int64_t step;
    int64_t epoch;
    double loss;
    double samples_per_second;
  };

  ProgressBar(int64_t first_step, int64_t last_step, int64_t epochs);

  // Cheap enough for every step.
  void update(const Reading& reading);

  // Makes way for other output.
  static void clear();

 private:
  int64_t first_step_;
  int64_t last_step_;
  int64_t epochs_;
  bool is_terminal_;
  double next_time_;
  Stopwatch watch_;
};

}  // namespace disttrain
