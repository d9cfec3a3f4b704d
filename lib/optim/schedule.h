#pragma once

#include "config/options.h"

namespace disttrain {

// How the learning rate changes over a run.
class Schedule : public Configurable {
 public:
  enum class Kind { constant, cosine };

  explicit Schedule(Kind kind) : kind_(kind) {}

  void declare(Options& options) override;

  // The share of the optimizer's learning rate at `step`, counted from 1, of `total_steps`.
  double factor(int64_t step, int64_t total_steps) const;

  int64_t warmup_steps = 0;

 private:
  Kind kind_;
};

const Catalogue<Schedule>& schedules();

}  // namespace disttrain
