#include "launch/watchdog.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace disttrain {
namespace {

const char* name_of(Phase phase) {
  constexpr std::array names{"starting", "training", "evaluating",
                             "saving",   "serving",  "finishing"};
  return names.at(static_cast<size_t>(phase));
}

}  // namespace

double Watchdog::Silence::update(int64_t count, double elapsed) {
  seconds = std::exchange(last_count, count) == count ? seconds + elapsed : 0;
  return seconds;
}

Activity Watchdog::activity_of(const std::vector<Watched>& ranks) const {
  Activity activity;
  for (const Watched& each : ranks) {
    const Board::Slot& slot = board_.slot(each.rank);
    if (each.trains)
      activity +=
          {slot.busy_nanoseconds, slot.phase == Phase::saving || slot.phase == Phase::starting};
  }
  return activity;
}

std::optional<std::string> Watchdog::check(const std::vector<Watched>& ranks, Activity activity) {
  // Time in which the supervisor stood still too, as after Ctrl-Z, counts against no one.
  const double elapsed = std::min(since_check_.lap(), 0.25);

  std::vector<std::string> phases;
  for (const Watched& each : ranks) {
    const Board::Slot& slot = board_.slot(each.rank);
    heartbeats_.resize(std::max<size_t>(heartbeats_.size(), each.rank + 1));
    // Loading LibTorch comes before the first beat, and is slow from a cold disk.
    const double allowed = slot.heartbeats == 0 ? std::max(timeout_, 20.0) : timeout_;
    if (heartbeats_[each.rank].update(slot.heartbeats, elapsed) > allowed) {
      return fmt::format("{} froze while {}: no sign of life for {:g} s", each.name,
                         name_of(slot.phase), allowed);
    }
    if (!each.trains) continue;
    phases.push_back(fmt::format("{} is {}", each.name, name_of(slot.phase)));
  }
  // A frozen rank stalls the others too, and should be named first.
  if (work_.update(activity.is_excused || phases.empty() ? work_.last_count + 1 : activity.work,
                   elapsed) <= timeout_ + 1)
    return std::nullopt;
  return fmt::format("no rank has done any work for {:g} s: {}", timeout_, fmt::join(phases, ", "));
}

}  // namespace disttrain
