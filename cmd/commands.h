#pragma once

#include <string>
#include <vector>

#include "bench/bench.h"
#include "config/document.h"
#include "train/settings.h"

// The subcommands. Each returns its exit status.
namespace disttrain {

// A config file or run folder, with the overrides given for it.
struct Target {
  std::string path;
  std::vector<std::string> overrides;
  std::string json;  // a file for the results, if one was asked for
  bool quiet = false;
};

Catalogues catalogues();

int train_command(const Target& config, bool resume);
int resume_command(const Target& run);
int bench_command(const Target& config, const BenchOptions& options);
int plan_command(const Target& config, const std::string& cluster_file);
int eval_command(const Target& run, const std::string& split, bool watch);
int init_command(const std::string& data, const std::string& label);
int list_command(bool with_options);

// Shared by train and resume: runs the job and prints its closing summary.
int train_and_report(const Document& document, bool resume);

Document load_config(const fs::path& file, const std::vector<std::string>& overrides);

// The run's own config, wherever its folder now is.
Document load_run(const Target& run);

// Writes the results to the --json file, if there is one. That may be a pipe or a device.
void write_results(const Target& target, const Json& results);

}  // namespace disttrain
