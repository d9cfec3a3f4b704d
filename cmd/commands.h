#pragma once

#include <string>
#include <vector>

#include "bench/bench.h"
#include "config/document.h"
#include "export/export.h"
#include "train/settings.h"

// The subcommands. Each returns its exit status.
namespace disttrain {

// A config file or run folder, with the overrides given for it.
struct Target {
  std::string path{};
  std::vector<std::string> overrides{};
  std::string json{};  // a file for the results, if one was asked for
  std::string checkpoint{};
  std::string output{};
  SeatFlags seat{};
};

Catalogues catalogues();

// Parses the arguments, and runs the command that they name.
int run_command_line(int argc, char** argv);

int train_command(const Target& config, bool resume);
int resume_command(const Target& run);
int bench_command(const Target& config, const BenchOptions& options,
                  const std::string& cluster_file);
int join_command();
int plan_command(const Target& config, const std::string& cluster_file);
struct EvalOptions {
  std::string input;
  std::string by;
  std::string split;
  bool watch = false;
};
int eval_command(const Target& run, const EvalOptions& options);
struct PredictOptions {
  std::string input;
  Words kept;
  int64_t top_k = 0;
};
int predict_command(const Target& run, const PredictOptions& options);
int export_command(const Target& run, std::string format, const OnnxOptions& options);
int report_command(const Words& sources, const std::string& output);
int schema_command();
int init_command(const std::string& data, const std::string& label);
int list_command(bool with_options);

// Shared by train and resume: runs the job and prints its closing summary.
int train_and_report(const Document& document, Crew& crew, bool resume);

// What no output of a command may replace: its config or run, the run's data, and its input.
std::vector<fs::path> spared_by(const Target& target, const std::string& input = "");

// Writes the run's own report.html.
void write_report(const RunFolder& folder);

// Takes this process's place in its job. The chief, or a process alone, calls `lead`, and the
// others serve it and share its exit status. Only the chief need have a run's folder.
int lead_or_serve(const Target& target, bool is_run,
                  const std::function<int(const Document&, Crew&)>& lead);

Document load_config(const fs::path& file, const std::vector<std::string>& overrides);

// The run's own config, wherever its folder now is.
Document load_run(const Target& run);
// Likewise, to use its model: on any machine, whichever device trained it.
Document load_trained(Target run);

// Writes the results to the target's `json`, if one is named. That may be a pipe or a device, but
// not the config, a file of the run, or `input`.
void write_results(const Target& target, const Json& results, const std::string& input = "");

}  // namespace disttrain
