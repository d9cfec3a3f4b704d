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

// The progress of work that comes in like pieces.
class ProgressCount {
 public:
  ProgressCount(int64_t pieces, const char* noun) : pieces_(pieces), noun_(noun) {}
  ProgressCount(const ProgressCount&) = delete;
  ProgressCount& operator=(const ProgressCount&) = delete;
  ~ProgressCount() { ProgressLine::clear(); }

  // One more piece is done, which makes `total` things.
  void advance(int64_t total);

 private:
  int64_t pieces_;
  int64_t done_ = 0;
  const char* noun_;
  ProgressLine line_;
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
