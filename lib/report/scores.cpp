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

Json event_of(int64_t step, int64_t epoch, std::string_view split, const Scores& scores) {
  Json event{{"step", step}, {"epoch", epoch}, {"split", split}};
  event.update(to_json(scores));
  return event;
}

std::string describe_scores(const Json& scores) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : scores.items()) {
    parts.push_back(fmt::format("{} {:#.4g}", name, value.is_number() ? value.get<double>() : NAN));
  }
  return fmt::format("{}", fmt::join(parts, "  "));
}

}  // namespace disttrain
