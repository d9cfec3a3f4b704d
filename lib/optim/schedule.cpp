#include "optim/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace disttrain {
namespace {

Entry<Schedule> entry(TypeName type, Schedule::Kind kind) {
  return {std::move(type), [kind] { return std::make_unique<Schedule>(kind); }};
}

}  // namespace

void Schedule::declare(Options& options) {
  options.add("warmup_steps", warmup_steps_, "First, the rate rises evenly over this many steps.");
  options.add("warmup_epochs", warmup_epochs_, "Or over this many epochs.", {.max = 1e6});
  if (kind_ == Kind::piecewise) {
    options.add("boundaries", boundaries_, "The rate changes after each of these.", positive)
        .required = true;
    options.add("factors", factors_,
                "The share of the rate after each boundary. By default, 0.1, 0.01, and so on.");
    options.add_choice("unit", unit_, "What the boundaries count.", {"epochs", "steps"});
  } else if (kind_ == Kind::cosine) {
    options.add("final_factor", final_factor_, "The share of the rate that is left at the end.",
                {.max = 1});
  } else if (kind_ == Kind::inverse_time) {
    options.add("decay_rate", decay_rate_,
                "The rate is divided by 1 + decay_rate * steps / decay_steps.", positive);
    options.add("decay_steps", decay_steps_, "By default, the steps of an epoch.", at_least_one);
    options.add("staircase", staircase_, "Rounds steps / decay_steps down.");
  }
}

void Schedule::check() const {
  if (warmup_steps_ > 0 && warmup_epochs_ > 0)
    throw OptionError("warmup_epochs", "give this or warmup_steps, not both");
  if (std::ranges::adjacent_find(boundaries_, std::greater_equal()) != boundaries_.end()) {
    throw OptionError("boundaries", "they must ascend");
  }
  if (!factors_.empty() && factors_.size() != boundaries_.size())
    throw OptionError("factors", "give one for each boundary");
}

int64_t Schedule::warmup_length(Span span) const {
  const int64_t given =
      warmup_steps_ + std::llround(warmup_epochs_ * static_cast<double>(span.steps_per_epoch));
  return given == 0 && kind_ == Kind::warmup ? span.steps_per_epoch : given;
}

double Schedule::factor(int64_t step, Span span) const {
  const int64_t warmup = warmup_length(span);
  const auto now = [&](bool in_steps) { return in_steps ? step : step + span.shift; };
  if (const int64_t warming = now(warmup_steps_ > 0); warming <= warmup)
    return static_cast<double>(warming) / static_cast<double>(warmup);
  const int64_t time_in_steps = now(unit_ == Unit::steps || decay_steps_.has_value());
  const auto done = static_cast<double>(time_in_steps - 1);
  const auto since_warmup = static_cast<double>(std::max<int64_t>(0, time_in_steps - 1 - warmup));

  if (kind_ == Kind::piecewise) {
    const double time =
        unit_ == Unit::steps ? done : done / static_cast<double>(span.steps_per_epoch);
    const int64_t passed = std::ranges::upper_bound(boundaries_, time) - boundaries_.begin();
    return passed == 0 || factors_.empty() ? std::pow(0.1, passed) : factors_[passed - 1];
  }
  if (kind_ == Kind::inverse_time) {
    const double periods =
        since_warmup / static_cast<double>(decay_steps_.value_or(span.steps_per_epoch));
    return 1 / (1 + decay_rate_ * (staircase_ ? std::floor(periods) : periods));
  }
  if (kind_ != Kind::cosine) return 1;
  const double progress = since_warmup / static_cast<double>(std::max<int64_t>(
                                             1, span.total_steps + span.shift - warmup));
  return final_factor_ + (1 - final_factor_) * (1 + std::cos(std::numbers::pi * progress)) / 2;
}

const Catalogue<Schedule>& schedules() {
  using enum Schedule::Kind;
  static const Catalogue<Schedule> catalogue{
      entry({"constant", "The optimizer's rate throughout."}, constant),
      entry({"warmup", "Constant after a warm-up, by default of one epoch."}, warmup),
      entry({"piecewise", "Constant between boundaries."}, piecewise),
      entry({"cosine", "Half a cosine, down to the end of the last epoch."}, cosine),
      entry({"inverse_time", "Falls as one over the time."}, inverse_time),
  };
  return catalogue;
}

}  // namespace disttrain
