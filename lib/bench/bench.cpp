#include "bench/bench.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/log.h"
#include "core/text.h"
#include "launch/arrange.h"
#include "launch/launch.h"
#include "launch/signals.h"
#include "train/run_folder.h"

namespace disttrain {
namespace {

constexpr int64_t calibration_steps = 3;

struct Candidate {
  Document config;
  Json result;
  std::vector<Json> trials{};  // their summaries

  bool failed() const { return result.contains("error"); }
};

// The config's own strategy keeps its options. The others get their defaults, and its server count.
Document with_strategy(const Document& config, Catalogues catalogues, const std::string& name) {
  const Settings given = Settings::read(config, catalogues);
  Document changed = config;
  changed.set("strategy=" + name);
  const Settings named = Settings::read(changed, catalogues);
  if (named.strategy.type == given.strategy.type) return config;
  if (named.strategy->may_use_servers())
    changed.set("strategy.servers=" + write_options(given)["strategy"]["servers"].dump());
  return changed;
}

std::vector<Candidate> candidates_for(const Document& config, Catalogues catalogues,
                                      const BenchOptions& options) {
  std::vector<std::string> names = options.strategies;
  if (names.empty()) {
    for (const auto& entry : strategies()) names.push_back(entry.type.name);
  }
  std::vector<Candidate> candidates;
  for (const std::string& name : names) {
    for (const int64_t workers :
         options.workers.empty() ? std::vector<int64_t>{0} : options.workers) {
      Document own = with_strategy(config, catalogues, name);
      if (workers > 0) own.set(fmt::format("cluster.workers={}", workers));
      const Settings settings = Settings::read(own, catalogues);
      const auto& count = settings.cluster.workers;
      candidates.push_back(
          {own,
           {{"strategy", settings.strategy.type}, {"workers", count ? Json(*count) : Json()}}});
    }
  }
  return candidates;
}

// Runs real ranks for a while, and keeps the summary or else the error.
void try_once(Candidate& candidate, Catalogues catalogues, Crew& crew, int64_t warmup,
              int64_t steps) {
  if (candidate.failed()) return;
  try {
    const TemporaryFolder folder("disttrain-bench");
    Job job = Job::prepare(candidate.config, catalogues);
    Settings& settings = job.settings;
    const int64_t steps_an_epoch = divide_up(job.epoch_size(), job.batch_size);
    settings.output = folder.path();
    settings.epochs = std::max(settings.epochs, divide_up(warmup + steps, steps_an_epoch));
    settings.max_steps = warmup + steps;
    settings.max_seconds.reset();
    settings.checkpoint = {};
    settings.profile = false;
    settings.cluster.evaluator = false;
    settings.cluster.max_restarts = 0;
    job.trial_warmup = warmup;
    const Launched launched = launch(job, crew);
    if (launched.signal != 0) throw BenchInterrupted{launched.signal};
    Json& trial = candidate.trials.emplace_back(read_json(RunFolder{folder.path()}.summary()));
    trial["peak_memory"] = launched.peak_memory;
    candidate.result.update({{"workers", job.plan.workers},
                             {"threads", settings.cluster.threads.value_or(1)},
                             {"servers", job.plan.servers},
                             {"predicted_seconds_per_step",
                              read_json(RunFolder{folder.path()}.plan()).at("seconds_per_step")}});
  } catch (const std::exception& error) {
    candidate.result["error"] = error.what();
  }
}

// The same for every candidate, so that their losses compare.
int64_t steps_for(std::vector<Candidate>& candidates, double seconds) {
  std::vector<double> step_seconds;
  for (const Candidate& each : candidates) {
    if (!each.failed())
      step_seconds.push_back(each.trials[0].at("seconds").get<double>() / calibration_steps);
  }
  if (step_seconds.empty()) return 1;
  std::ranges::sort(step_seconds);
  return static_cast<int64_t>(
      std::clamp(seconds / step_seconds[step_seconds.size() / 2], 3.0, 5e5));
}

// The breakdown is that of the median trial.
Json result_of(Candidate& candidate) {
  Json result = candidate.result;
  if (candidate.failed()) return result;
  std::vector<Json>& trials = candidate.trials;
  const auto rate = [](const Json& trial) { return trial.at("samples_per_second").get<double>(); };
  std::ranges::sort(trials, {}, rate);
  const Json& median = trials[trials.size() / 2];
  Json costs = median.at("per_step");
  result.update({{"samples_per_second", rate(median)},
                 {"slowest", rate(trials.front())},
                 {"fastest", rate(trials.back())},
                 {"bytes_per_step", costs.at("bytes")},
                 {"peak_memory", median.at("peak_memory")},
                 {"loss", median.at("metrics").at("train").at("loss")}});
  costs.erase("bytes");
  result.update(costs);
  return result;
}

}  // namespace

Json run_bench(const Document& config, Catalogues catalogues, Crew& crew,
               const BenchOptions& options) {
  std::vector<Candidate> candidates = candidates_for(config, catalogues, options);
  // A fault in the data is no strategy's failure.
  const Settings settings = Job::prepare(config, catalogues).settings;
  crew.network(/*afresh=*/true);
  const Json cluster = write_options(machine_of(crew, settings));
  block_signals(stop_signals());  // one that comes between trials waits for the next supervisor
  const auto round = [&](const std::string& title, int64_t warmup, int64_t steps) {
    log::info("{}: {} of {}", title, counted(std::ssize(candidates), "run"),
              counted(steps, "step"));
    const log::Threshold quiet(log::Level::warning);
    for (Candidate& candidate : candidates) try_once(candidate, catalogues, crew, warmup, steps);
  };
  round("Warming up", calibration_steps, calibration_steps);
  const int64_t steps = options.steps > 0 ? options.steps : steps_for(candidates, options.seconds);
  for (Candidate& candidate : candidates) candidate.trials.clear();
  for (int64_t repeat = 1; repeat <= options.repeats; ++repeat) {
    round(fmt::format("Round {} of {}", repeat, options.repeats), std::max<int64_t>(2, steps / 10),
          steps);
  }

  std::vector<Json> results;
  for (Candidate& candidate : candidates) results.push_back(result_of(candidate));
  const auto rate = [](const Json& result) { return result.value("samples_per_second", 0.0); };
  // The first that ran, in the order asked for, is the base of the speed-ups.
  double base = 0;
  for (Json& result : results) {
    if (base == 0) base = rate(result);
    if (rate(result) > 0) result["speedup"] = rate(result) / base;
  }
  std::ranges::stable_sort(results, std::greater(), rate);
  return {{"steps", steps}, {"results", results}, {"cluster", cluster}};
}

}  // namespace disttrain
