#pragma once

#include "checkpoint/checkpoint.h"
#include "core/random.h"
#include "store/holding.h"

namespace disttrain {

// Gives values to some rows of a parameter, or of its optimizer state; or with -1, of other state.
// False if it has none.
using RowSource = std::function<bool(int parameter, const TensorRows& wanted)>;

RowSource rows_of(const Checkpoint& checkpoint);

// First values, with `overlay` written over them.
RowSource first_rows(std::span<const Parameter> parameters, Random seed,
                     std::function<void(const Parameter&, const TensorRows&)> overlay = {});

// Where a job's weights and optimizer state begin.
struct Origin {
  Rule rule;
  Random seed;
  bool has_files = false;  // or else every rank makes first values by itself
  RowSource files{};       // on the first worker's host
  int64_t steps_done = 0;
};

// With Rule::sgd, this is the weights alone.
void fill_holding(Holding& holding, Rule rule, const RowSource& source);

// The weights under the parameter's name, and each optimizer state under "name/state".
std::vector<TensorRows> tensors_of(Holding& holding, Rule rule);

}  // namespace disttrain
