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
};

// Fills a holding from the checkpoint, or else with first values.
void start_holding(Holding& holding, const Origin& origin);

// The weights under the parameter's name, and each optimizer state under "name/state".
std::vector<TensorRows> tensors_of(Holding& holding, Rule rule);

}  // namespace disttrain
