#pragma once

#include "launch/seat.h"
#include "train/settings.h"

namespace disttrain {

// The whole life of a node that is not the chief: it joins, and does as it is told. `own` is its
// own config, if it has one, which must be the chief's but for its paths. Returns the job's exit
// status.
int serve_as_member(const Seat& seat, const std::optional<Settings>& own, Catalogues catalogues);

}  // namespace disttrain
