#pragma once

#include <ranges>

#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {

// The lines that `disttrain predict run ...` prints, header first, cut at every comma.
inline std::vector<Words> predictions(const Project& project, Words arguments) {
  arguments.insert(arguments.begin(), {"predict", "run"});
  const Outcome outcome = project.call(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  std::vector<Words> lines;
  for (const auto line : std::views::split(outcome.out, '\n')) {
    if (line.empty()) continue;
    Words& cells = lines.emplace_back();
    for (const auto cell : std::views::split(line, ','))
      cells.emplace_back(cell.begin(), cell.end());
  }
  return lines;
}

// What `disttrain eval run ...` finds.
inline Json evaluation(const Project& project, Words arguments) {
  arguments.insert(arguments.begin(), {"eval", "run", "--json", "scores.json"});
  const Outcome outcome = project.call(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return read_json(project / "scores.json");
}

inline void check_refused(const Project& project, const Words& arguments,
                          const std::string& cause) {
  const Outcome outcome = project.call(arguments);
  CHECK(outcome.status == 2);
  check_contains(outcome.err, cause);
}

}  // namespace disttrain::testing
