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
  SeatFlags seat;
};

Catalogues catalogues();

int train_command(const Target& config, bool resume);
int resume_command(const Target& run);
int bench_command(const Target& config, const BenchOptions& options,
                  const std::string& cluster_file);
int join_command();
int plan_command(const Target& config, const std::string& cluster_file);
int eval_command(const Target& run, const std::string& split, bool watch);
int init_command(const std::string& data, const std::string& label);
int list_command(bool with_options);

// Shared by train and resume: runs the job and prints its closing summary.
int train_and_report(const Document& document, Crew& crew, bool resume);

// Takes this process's place in its job. The chief, or a process alone, calls `lead`, and the
// others serve it and share its exit status. Only the chief need have a run's folder.
int lead_or_serve(const Target& target, bool is_run,
                  const std::function<int(const Document&, Crew&)>& lead);

Document load_config(const fs::path& file, const std::vector<std::string>& overrides);

// The run's own config, wherever its folder now is.
Document load_run(const Target& run);

// Writes the results to the file, if one is named. That may be a pipe or a device.
void write_results(const std::string& file, const Json& results);

}  // namespace disttrain
