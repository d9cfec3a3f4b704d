#pragma once

#include "core/json.h"

namespace disttrain {

// A config's `model` and `dataset` for whatever is at `path`. `label` may be empty.
Json recognize(const fs::path& path, const std::string& label);

}  // namespace disttrain
