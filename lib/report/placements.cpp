#include "report/placements.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace disttrain {

std::vector<std::vector<std::string>> placement_rows(const Json& plan) {
  std::vector<std::vector<std::string>> rows{{"parameter", "shape", "size", "lives", "why"}};
  for (const Json& each : plan.at("parameters")) {
    if (!each.value("trained", true)) continue;
    rows.push_back({each.at("name"),
                    fmt::to_string(fmt::join(each.at("shape").get<std::vector<int64_t>>(), " x ")),
                    human_bytes(each.at("bytes")), each.at("placement"), each.at("reason")});
  }
  return rows;
}

}  // namespace disttrain
