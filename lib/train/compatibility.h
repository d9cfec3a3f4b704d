#pragma once

#include "checkpoint/checkpoint.h"
#include "train/job.h"

namespace disttrain {

struct Difference {
  std::string key;
  std::string first;
  std::string second;
};

// Between two resolved configs, or their sections named `key`. Paths do not count, since data is
// known by its content, and nor do keys that the first lacks.
std::optional<Difference> first_difference(const std::string& key, const Json& first,
                                           const Json& second, const Words& ignored);

// Whether the checkpoint's optimizer state means the same to this optimizer.
bool has_same_state(const Settings& settings, const Checkpoint& checkpoint);

// Throws, naming the difference, unless the job can go on from the checkpoint.
void check_resumable(const Job& job, const Checkpoint& checkpoint);

}  // namespace disttrain
