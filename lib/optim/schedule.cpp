#include "optim/schedule.h"

#include <cmath>
#include <numbers>

namespace disttrain {

void Schedule::declare(Options& options) {
  options.add("warmup_steps", warmup_steps, "First, the rate rises evenly over this many steps.");
}

double Schedule::factor(int64_t step, int64_t total_steps) const {
  if (step <= warmup_steps) return static_cast<double>(step) / static_cast<double>(warmup_steps);
  if (kind_ == Kind::constant) return 1;
  const double progress = static_cast<double>(step - 1 - warmup_steps) /
                          static_cast<double>(total_steps - warmup_steps);
  return (1 + std::cos(std::numbers::pi * progress)) / 2;
}

const Catalogue<Schedule>& schedules() {
  static const Catalogue<Schedule> catalogue{
      {{"constant", "The optimizer's rate throughout."},
       [] { return std::make_unique<Schedule>(Schedule::Kind::constant); }},
      {{"cosine", "Half a cosine, down to 0 at the end of the last epoch."},
       [] { return std::make_unique<Schedule>(Schedule::Kind::cosine); }},
  };
  return catalogue;
}

}  // namespace disttrain
