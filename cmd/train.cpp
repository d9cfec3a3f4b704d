#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/launch.h"
#include "report/scores.h"
#include "train/run_folder.h"

namespace disttrain {
namespace {

void print_summary(const RunFolder& folder, bool stops_early) {
  const Json summary = read_json(folder.summary());
  const std::string status = summary.at("status");
  const std::string resume = "disttrain resume " + shell_word(folder.path.string());
  const int64_t steps = summary.at("steps");
  if (status == "interrupted") {
    return fmt::print("Interrupted, with {} saved. To go on:\n  {}\n", counted(steps, "step"),
                      resume);
  }
  const bool completed = status == "completed";
  fmt::print("{} {} in {}, at {} samples/s\n", completed ? "Completed" : "Stopped after",
             counted(steps, "step"), human_duration(summary.at("seconds")),
             with_commas(summary.at("samples_per_second")));
  for (const auto& [split, scores] : summary.at("metrics").items()) {
    fmt::print("  {:<11} {}\n", split, describe_scores(scores));
  }
  if (summary.contains("staleness")) {
    fmt::print("  staleness   at most {}, {:.2f} on average\n", summary["staleness"]["max"].dump(),
               summary["staleness"]["mean"].get<double>());
  }
  const std::string run = shell_word(folder.path.string());
  fmt::print("The model is {}, and the report {}. Next:\n", folder.model().string(),
             folder.report().filename().string());
  fmt::print("  disttrain predict {} INPUT --output predictions.csv\n", run);
  fmt::print("  disttrain export {} --output model.onnx\n", run);
  fmt::print("  {} --set {}\n", resume,
             !completed    ? "max_steps=null"
             : stops_early ? "early_stopping=null --set epochs=N"
                           : "epochs=N");
}

}  // namespace

int train_and_report(const Document& document, Crew& crew, bool resume) {
  if (resume && document.root().value("output", Json()).is_null()) {
    document.fail("output", "--resume needs this, to know which run to go on with");
  }
  Job job = Job::prepare(document, catalogues());
  const int signal = launch(job, crew, resume).signal;
  try {
    write_report({job.settings.output});
  } catch (const std::exception& error) {  // the run itself is safe
    log::warning("there is no report: {}", error.what());
  }
  print_summary({job.settings.output}, job.settings.early_stopping.patience.has_value());
  return signal == 0 ? 0 : exit_signal_base + signal;
}

int train_command(const Target& config, bool resume) {
  return lead_or_serve(config, /*is_run=*/false, [&](const Document& document, Crew& crew) {
    return train_and_report(document, crew, resume);
  });
}

}  // namespace disttrain
