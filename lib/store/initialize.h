#pragma once

#include "core/random.h"
#include "core/row_copy.h"
#include "graph/parameter.h"

namespace disttrain {

// An element's first value depends on the seed, the parameter's name and its own place alone.
void initialize(const Parameter& parameter, Rows rows, Random seed, RowView<float> memory);

}  // namespace disttrain
