#pragma once

#include <optional>
#include <vector>

#include "checkpoint/checkpoint.h"

namespace disttrain {

// A run's folder of checkpoints, each named step-N.
class CheckpointHistory {
 public:
  explicit CheckpointHistory(fs::path folder) : folder_(std::move(folder)) {}

  fs::path path_for(int64_t step) const;

  // Ascending.
  std::vector<int64_t> steps() const;

  // The newest checkpoint that passes its checksums; none if there are no checkpoints. Damaged ones
  // are reported and set aside. If all are damaged it throws, and touches nothing.
  std::optional<Checkpoint> recover() const;

  // Removes all but the newest `keep`, and what interrupted saves left.
  void prune(int64_t keep) const;
  void remove_drafts() const;

 private:
  fs::path folder_;
};

}  // namespace disttrain
