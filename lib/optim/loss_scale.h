#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace disttrain {

// What fp16 multiplies the loss by. It halves at an overflow, and doubles after calm steps.
struct LossScale {
  static constexpr int64_t calm_steps = 2000;
  static constexpr int64_t most_doublings = 24;

  int64_t doublings = 16;  // of 1
  int64_t since_step = 0;

  int64_t doublings_at(int64_t step) const {
    return std::min(doublings + std::max<int64_t>(0, step - since_step) / calm_steps,
                    most_doublings);
  }
  float at(int64_t step) const { return std::ldexp(1.F, static_cast<int>(doublings_at(step))); }

  // False if it is 1 already, so that the overflow has another cause.
  bool lower(int64_t step) {
    if (doublings_at(step) <= 0) return false;
    *this = {doublings_at(step) - 1, step};
    return true;
  }
};

}  // namespace disttrain
