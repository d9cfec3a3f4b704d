#pragma once

#include <string>
#include <vector>

#include "launch/crew.h"
#include "train/settings.h"

namespace disttrain {

struct BenchOptions {
  std::vector<std::string> strategies{};  // all, if empty
  std::vector<int64_t> workers{};         // the config's, if empty
  int64_t repeats = 3;
  int64_t steps = 0;  // 0 to fit them to `seconds`
  double seconds = 1;
};

// Thrown when a signal ends the benchmark.
struct BenchInterrupted {
  int signal;
};

// Times the config under each strategy and worker count. Returns {"steps", "results"}, fastest
// first; a result that failed has an "error".
Json run_bench(const Document& config, Catalogues catalogues, Crew& crew,
               const BenchOptions& options);

}  // namespace disttrain
