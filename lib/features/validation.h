#pragma once

#include "data/holdout.h"
#include "table/table.h"

namespace disttrain {

// If the user's validation part goes by a time or a group column, moves its training rows there and
// returns true.
bool hold_out_by_column(const Table& table, const Holdout& holdout, std::span<Split> splits,
                        ArrayWriter& arrays);

}  // namespace disttrain
