#include "checkpoint/history.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "core/log.h"

namespace disttrain {
namespace {

constexpr std::string_view prefix = "step-";

fs::path rating_file(const fs::path& checkpoint, std::string_view rater) {
  return checkpoint / fmt::format("rating-by-{}.json", rater);
}

std::optional<Rating> read_rating(const fs::path& checkpoint, std::string_view metric) {
  for (const char* rater : {"trainer", "evaluator"}) {
    const fs::path path = rating_file(checkpoint, rater);
    if (!fs::exists(path)) continue;
    try {
      const Json fields = read_json(path);
      Rating rating{fields.at("metric"), fields.at("value"), fields.at("lower_is_better")};
      if (rating.metric == metric) return rating;
    } catch (const std::exception&) {
      continue;  // pruned just now, or damaged: either way, no candidate for the best
    }
  }
  return std::nullopt;
}

}  // namespace

fs::path CheckpointHistory::path_for(int64_t step) const {
  return folder_ / fmt::format("{}{}", prefix, step);
}

std::vector<int64_t> CheckpointHistory::steps() const {
  std::vector<int64_t> found;
  if (!fs::is_directory(folder_)) return found;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename().string();
    if (!name.starts_with(prefix)) continue;
    int64_t step = -1;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), step);
    if (step >= 0 && path_for(step).filename() == name) found.push_back(step);
  }
  std::ranges::sort(found);
  return found;
}

std::optional<PinnedCheckpoint> CheckpointHistory::open(int64_t step) const {
  try {
    File pin(path_for(step), O_RDONLY);
    ::flock(pin.descriptor().get(), LOCK_SH);
    Checkpoint checkpoint(path_for(step));
    checkpoint.verify();
    return PinnedCheckpoint{std::move(pin), std::move(checkpoint)};
  } catch (const DamagedCheckpoint& error) {
    if (fs::exists(path_for(step)))
      log::warning("the checkpoint of step {} is damaged: {}", step, error.what());
  } catch (const InputError&) {
    if (fs::exists(path_for(step))) throw;
  }
  return std::nullopt;
}

std::optional<PinnedCheckpoint> CheckpointHistory::newest() const {
  const std::vector<int64_t> all = steps();
  for (const int64_t step : std::views::reverse(all)) {
    if (auto sound = open(step)) return sound;
  }
  if (all.empty()) return std::nullopt;
  if (steps() != all) return newest();  // a running job replaced them meanwhile
  throw InputError("every checkpoint in {} is damaged. Restore one, or train to another output",
                   folder_.string());
}

void CheckpointHistory::set_aside_after(int64_t step) const {
  for (const int64_t later : steps()) {
    if (later <= step) continue;
    fs::path target = folder_ / fmt::format("damaged-{}{}", prefix, later);
    while (fs::exists(target)) target += "+";
    fs::rename(path_for(later), target);
  }
}

void CheckpointHistory::rate(int64_t step, const Rating& rating, std::string_view rater) const {
  if (!std::isfinite(rating.value)) return;
  write_json(rating_file(path_for(step), rater), {{"metric", rating.metric},
                                                  {"value", rating.value},
                                                  {"lower_is_better", rating.lower_is_better}});
}

std::optional<RatedStep> CheckpointHistory::best(std::string_view metric) const {
  std::optional<RatedStep> found;
  for (const int64_t step : steps()) {
    const std::optional<Rating> rating = read_rating(path_for(step), metric);
    if (rating && (!found || rating->beats(found->rating))) found = {step, *rating};
  }
  return found;
}

void CheckpointHistory::prune(int64_t keep, std::string_view metric, int64_t spared) const {
  const std::vector<int64_t> all = steps();
  if (std::ssize(all) <= keep) return;
  const std::optional<RatedStep> top = best(metric);
  for (const int64_t step : all | std::views::reverse | std::views::drop(keep)) {
    if (step == spared) continue;
    const File folder(path_for(step), O_RDONLY);
    // A file system that cannot lock folders just has no pins.
    if (::flock(folder.descriptor().get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      continue;
    // Read again under the lock: an evaluator may have just rated it.
    const std::optional<Rating> own = read_rating(path_for(step), metric);
    if (own && (!top || top->step == step || own->beats(top->rating))) continue;
    // Renamed first, so that a crash cannot leave half a checkpoint under a proper name.
    const Draft doomed(path_for(step));
    fs::rename(path_for(step), doomed.path());
  }
}

void CheckpointHistory::remove_drafts() const {
  if (!fs::exists(folder_)) return;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (Draft::is_draft(entry.path())) fs::remove_all(entry.path());
  }
}

}  // namespace disttrain
