#include "report/scores.h"

#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace disttrain {

Json to_json(const Scores& scores) {
  Json fields = Json::object();
  for (const auto& [name, value] : scores) fields[name] = value;
  return fields;
}

std::string describe_scores(const Json& scores) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : scores.items()) {
    parts.push_back(fmt::format("{} {:#.4g}", name, value.is_number() ? value.get<double>() : NAN));
  }
  return fmt::format("{}", fmt::join(parts, "  "));
}

}  // namespace disttrain
