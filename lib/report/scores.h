#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/json.h"

namespace disttrain {

// Metrics by name, in the order in which they are shown.
using Scores = std::vector<std::pair<std::string, double>>;

Json to_json(const Scores& scores);

// A line of metrics.jsonl.
Json event_of(int64_t step, int64_t epoch, std::string_view split, const Scores& scores);

// "loss 0.3121  accuracy 0.9034", from what to_json made.
std::string describe_scores(const Json& scores);

}  // namespace disttrain
