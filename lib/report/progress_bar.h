#pragma once

#include <cstdint>
#include <string_view>

#include "core/stopwatch.h"

namespace disttrain {

// One line on standard error, redrawn in a terminal. Elsewhere, a plain line now and then.
class ProgressLine {
 public:
  ProgressLine();

  // Cheap enough for every step.
  bool is_due() const { return watch_.seconds() >= next_time_; }
  void draw(double share, std::string_view text);
  double seconds() const { return watch_.seconds(); }

  // Makes way for other output.
  static void clear();

 private:
  bool is_terminal_;
  double next_time_;
  Stopwatch watch_;
};

// The progress of training.
class ProgressBar {
 public:
  struct Reading {
    int64_t step;
    int64_t epoch;
    double loss;
    double samples_per_second;
  };

  ProgressBar(int64_t first_step, int64_t last_step, int64_t epochs)
      : first_step_(first_step), last_step_(last_step), epochs_(epochs) {}

  bool is_due() const { return line_.is_due(); }
  void update(const Reading& reading);

 private:
  int64_t first_step_;
  int64_t last_step_;
  int64_t epochs_;
  ProgressLine line_;
};

}  // namespace disttrain
