#pragma once

#include <span>

#include "optim/rule.h"

namespace disttrain {

// `state` is {state_count, weights.size()}.
void update_dense(const Update& update, std::span<float> weights, const float* gradients,
                  float* state);

// `table` is {rows, 1 + state_count, width}: a row's state lies beside its weights, so that one
// trip to memory brings both. `rows` are distinct, and `gradients` is {rows.size(), width}.
void update_rows(const Update& update, float* table, int64_t width, std::span<const int64_t> rows,
                 const float* gradients);

}  // namespace disttrain
