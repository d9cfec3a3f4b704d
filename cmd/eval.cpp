#include <cstdio>
#include <nlohmann/json.hpp>
#include <thread>

#include "cmd/commands.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "core/text.h"
#include "ops/executor.h"
#include "report/table.h"
#include "serve/diagnosis.h"
#include "serve/score_file.h"
#include "train/evaluator.h"

namespace disttrain {
namespace {

// A watcher is often started along with its job, which makes the folder once its data is ready.
void wait_for_run(const RunFolder& folder) {
  constexpr double patience_seconds = 30;
  if (folder.holds_run()) return;
  log::info("Waiting up to {} s for a run in {}", patience_seconds, folder.path.string());
  for (const Stopwatch watch; !folder.holds_run() && watch.seconds() < patience_seconds;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

Split choose_split(const Job& job, const std::string& name, bool watch) {
  Split split = name == "validation" ? Split::validation : Split::test;
  if (name.empty() && (watch || job.dataset->size(split) == 0)) split = held_out_split(job);
  if (job.dataset->size(split) == 0)
    throw InputError("this run's data has no {} part", name_of(split));
  return split;
}

Json take_out(Json& result, const Words& keys) {
  Json taken = Json::object();
  for (const std::string& key : keys) {
    if (result.contains(key)) taken[key] = result[key];
    result.erase(key);
  }
  return taken;
}

std::string describe_groups(const Json& groups, const std::string& by, const Json& overall) {
  std::vector<Words> lines{{by, "rows"}};
  for (const auto& [name, value] : overall.items()) lines[0].push_back(name);
  for (const Json& group : groups) {
    Words& line = lines.emplace_back(
        Words{excerpt(group["value"].get<std::string>()), with_commas(group["rows"])});
    for (const auto& [name, value] : overall.items())
      line.push_back(group.contains(name) ? fmt::format("{:#.4g}", group[name].get<double>())
                                          : "-");
  }
  return "\n" + format_table(lines, "l" + std::string(lines[0].size() - 1, 'r'));
}

void evaluate_file(const Target& run, const EvalOptions& options) {
  const SavedModel model(load_trained(run), catalogues(), run.checkpoint);
  Json scores = score_file(model, options.input, options.by);
  Json result{{"step", model.step}, {"input", options.input}};
  result.update(scores);
  const Json rest = take_out(scores, {"rows", "calibration", "confusion", "groups"});
  fmt::print("step {}   {}: {}\n{}", with_commas(model.step), counted(rest["rows"], "row"),
             describe_scores(scores), describe_diagnosis(rest));
  if (rest.contains("groups"))
    fmt::print("{}", describe_groups(rest["groups"], options.by, scores));
  write_results(run, result, options.input);
}

void evaluate_split(const Target& run, const Job& job, Split split) {
  const PinnedCheckpoint model = RunFolder{job.settings.output}.open_checkpoint(
      run.checkpoint, job.settings.checkpoint.monitor_name());
  Diagnosis diagnosis(job.graph.signature);
  const std::optional<Scores> scores = score_checkpoint(
      job, model.checkpoint, split, [] { return false; },
      std::bind_front(&Diagnosis::add, &diagnosis));
  Json event = evaluation_event(model.checkpoint, split, scores.value_or(Scores{}));
  event.update(diagnosis.scores());
  const Json tables = diagnosis.tables(class_names(job.graph.signature, *job.data.arrays));
  fmt::print("{}\n{}", describe_evaluation(event), describe_diagnosis(tables));
  event.update(tables);
  write_results(run, event);
}

}  // namespace

int eval_command(const Target& run, const EvalOptions& options) {
  if (!options.input.empty()) return evaluate_file(run, options), 0;
  if (options.watch) wait_for_run({run.path});
  const Job job = Job::prepare(load_trained(run), catalogues());
  const Split split = choose_split(job, options.split, options.watch);
  // As many threads as training had, since their number can change a product's last bit.
  prepare_to_compute(static_cast<int>(job.settings.cluster.threads.value_or(1)));
  if (!options.watch) return evaluate_split(run, job, split), 0;
  const auto report = [&](const Json& event) {
    fmt::print("{}\n", describe_evaluation(event));
    std::fflush(stdout);
    write_results(run, event);
  };
  watch_run(job, {job.settings.output}, split, [] { return false; }, report);
  return 0;
}

}  // namespace disttrain
