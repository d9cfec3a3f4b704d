#include <nlohmann/json.hpp>

#include "cmd/commands.h"

namespace disttrain {

int bench_command(const Target& config, const BenchOptions& options) {
  try {
    const Json report =
        run_bench(load_config(config.path, config.overrides), catalogues(), options);
    fmt::print("{}", format_bench(report));
    write_results(config, report);
    return report.at("results").at(0).contains("error") ? exit_failure : 0;  // if none ran
  } catch (const BenchInterrupted& interrupted) {
    return exit_signal_base + interrupted.signal;
  }
}

}  // namespace disttrain
