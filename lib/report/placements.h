#pragma once

#include <string>
#include <vector>

#include "core/json.h"

namespace disttrain {

// A header, and then a row for each trained parameter of a plan.json.
std::vector<std::vector<std::string>> placement_rows(const Json& plan);
inline constexpr std::string_view placement_alignment = "lrrll";

}  // namespace disttrain
