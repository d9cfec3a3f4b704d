#pragma once

#include <string>
#include <vector>

#include "checkpoint/checkpoint.h"
#include "core/random.h"
#include "store/holding.h"

namespace disttrain {

// Where a job's weights and optimizer state begin.
struct Origin {
  Rule rule;
  Random seed;
  const Checkpoint* checkpoint = nullptr;
  int64_t steps_done = 0;

  // Without a checkpoint: overwrites first values with earlier work, which had this many steps.
  std::function<void(const Parameter&, const TensorRows&)> overlay{};
  int64_t earlier_steps = 0;
};

// Fills a holding from the checkpoint, or else with first values.
void start_holding(Holding& holding, const Origin& origin);

// Takes the weights alone from a checkpoint.
void load_weights(Holding& holding, const Checkpoint& checkpoint);

// The weights under the parameter's name, and each optimizer state under "name/state".
std::vector<TensorRows> tensors_of(Holding& holding, Rule rule);

}  // namespace disttrain
