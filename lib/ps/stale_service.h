#pragma once

#include "ps/server.h"

namespace disttrain {

// Serves each worker on a thread of its own, with bounded staleness or none, until all say stop.
// `steps_done` is how many steps the server's weights have had.
void serve_stale(Server& server, const Plan& plan, int64_t steps_done, Group& cluster);

}  // namespace disttrain
