#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "report/bench_table.h"
#include "report/table.h"

namespace disttrain {

int bench_command(const Target& config, const BenchOptions& options,
                  const std::string& cluster_file) {
  return lead_or_serve(config, /*is_run=*/false, [&](const Document& document, Crew& crew) {
    try {
      const Json report = run_bench(document, catalogues(), crew, options);
      fmt::print("{}", format_table(bench_rows(report), bench_alignment));
      write_results(config, report);
      write_results({.path = config.path, .json = cluster_file}, report.at("cluster"));
      return report.at("results").at(0).contains("error") ? exit_failure : 0;  // if none ran
    } catch (const BenchInterrupted& interrupted) {
      return exit_signal_base + interrupted.signal;
    }
  });
}

}  // namespace disttrain
