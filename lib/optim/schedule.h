#pragma once

#include "config/options.h"

namespace disttrain {

// How the learning rate changes over a run.
class Schedule : public Configurable {
 public:
  enum class Kind { constant, warmup, piecewise, cosine, inverse_time };

  struct Span {
    int64_t total_steps;
    int64_t steps_per_epoch;
    // How many more steps the run would have taken so far, had its epochs always been this long.
    int64_t shift = 0;
  };

  explicit Schedule(Kind kind) : kind_(kind) {}
  void declare(Options& options) override;
  void check() const override;

  // The share of the optimizer's learning rate at `step`, counted from 1.
  double factor(int64_t step, Span span) const;

 private:
  enum class Unit { epochs, steps };

  int64_t warmup_length(Span span) const;

  Kind kind_;
  int64_t warmup_steps_ = 0;
  double warmup_epochs_ = 0;
  std::vector<double> boundaries_;
  std::vector<double> factors_;
  Unit unit_ = Unit::epochs;
  double final_factor_ = 0;
  double decay_rate_ = 1;
  bool staircase_ = false;
  std::optional<int64_t> decay_steps_;
};

const Catalogue<Schedule>& schedules();

}  // namespace disttrain
