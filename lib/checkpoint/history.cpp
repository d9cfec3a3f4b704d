#include "checkpoint/history.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "core/log.h"

namespace disttrain {
namespace {

constexpr std::string_view prefix = "step-";

void set_aside(const fs::path& damaged) {
  fs::path target = damaged.parent_path() / ("damaged-" + damaged.filename().string());
  while (fs::exists(target)) target += "+";
  fs::rename(damaged, target);
}

}  // namespace

fs::path CheckpointHistory::path_for(int64_t step) const {
  return folder_ / fmt::format("{}{}", prefix, step);
}

std::vector<int64_t> CheckpointHistory::steps() const {
  std::vector<int64_t> found;
  if (!fs::exists(folder_)) return found;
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

std::optional<Checkpoint> CheckpointHistory::recover() const {
  const std::vector<int64_t> all = steps();
  std::vector<fs::path> damaged;
  for (const int64_t step : std::views::reverse(all)) {
    try {
      Checkpoint checkpoint(path_for(step));
      checkpoint.verify();
      std::ranges::for_each(damaged, set_aside);
      return checkpoint;
    } catch (const DamagedCheckpoint& error) {
      log::warning("the checkpoint of step {} is damaged: {}", step, error.what());
      damaged.push_back(path_for(step));
    }
  }
  if (all.empty()) return std::nullopt;
  throw InputError("every checkpoint in {} is damaged. Restore one, or train to another output",
                   folder_.string());
}

void CheckpointHistory::prune(int64_t keep) const {
  const std::vector<int64_t> all = steps();
  // Renamed first, so that a crash cannot leave half a checkpoint under a proper name.
  for (const int64_t step : all | std::views::reverse | std::views::drop(keep)) {
    fs::remove_all(Draft::path_for(path_for(step)));
    fs::rename(path_for(step), Draft::path_for(path_for(step)));
  }
  remove_drafts();
}

void CheckpointHistory::remove_drafts() const {
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (Draft::is_draft(entry.path())) fs::remove_all(entry.path());
  }
}

}  // namespace disttrain
