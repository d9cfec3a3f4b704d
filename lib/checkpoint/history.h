#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkpoint/checkpoint.h"

namespace disttrain {

// How good a checkpoint is, by one validation metric.
struct Rating {
  std::string metric;
  double value = 0;
  bool lower_is_better = true;

  bool beats(const Rating& other) const {
    return lower_is_better ? value < other.value : value > other.value;
  }
};

struct RatedStep {
  int64_t step;
  Rating rating;
};

// A verified checkpoint that pruning passes over while this exists.
struct PinnedCheckpoint {
  File pin;
  Checkpoint checkpoint;
};

// A run's folder of checkpoints, each named step-N.
class CheckpointHistory {
 public:
  explicit CheckpointHistory(fs::path folder) : folder_(std::move(folder)) {}

  fs::path path_for(int64_t step) const;

  // Ascending.
  std::vector<int64_t> steps() const;

  // Nothing if it has been pruned, or is damaged, which is reported.
  std::optional<PinnedCheckpoint> open(int64_t step) const;

  // The newest sound checkpoint; nothing if there are no checkpoints. Throws if all are damaged.
  std::optional<PinnedCheckpoint> newest() const;

  // Renames the checkpoints after `step`, which are damaged, out of the way of a resumed run.
  void set_aside_after(int64_t step) const;

  // Notes a rating beside the checkpoint. Each process that rates has a name of its own.
  void rate(int64_t step, const Rating& rating, std::string_view rater) const;
  std::optional<RatedStep> best(std::string_view metric) const;

  // Removes all but the newest `keep`, the best by `metric`, the step `spared`, and those that are
  // pinned.
  void prune(int64_t keep, std::string_view metric, int64_t spared = 0) const;

  // Removes what interrupted saves left.
  void remove_drafts() const;

 private:
  fs::path folder_;
};

}  // namespace disttrain
