#pragma once

#include <string>

#include "gpu/gpus.h"

namespace disttrain::testing {

inline bool has_gpu() { return gpu::find_gpus().count > 0; }

// The override that trains on a real GPU where there is one, and else on the simulated one.
inline std::string on_gpu() { return has_gpu() ? "device=cuda" : "device=simulated"; }

}  // namespace disttrain::testing
