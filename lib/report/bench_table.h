#pragma once

#include <string>
#include <vector>

#include "core/json.h"

namespace disttrain {

// A header, and a row for each result of a benchmark.
std::vector<std::vector<std::string>> bench_rows(const Json& report);
inline constexpr std::string_view bench_alignment = "lrrrrrrrrrrr";

}  // namespace disttrain
