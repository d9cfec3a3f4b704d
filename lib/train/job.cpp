#include "train/job.h"

#include <algorithm>
#include <bit>

#include "config/suggest.h"
#include "data/samples.h"
#include "train/metrics.h"
#include "train/run_folder.h"
#include "train/tuning.h"
#include "train/warm_start.h"
#include "train/weights_file.h"

namespace disttrain {
namespace {

// A small set gets at least 32 steps an epoch.
int64_t default_batch_size(const Job& job) {
  if (job.graph.signature.is_whole_graph()) return job.train_size();
  const auto fitting =
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(job.train_size() / 32)));
  return std::min(job.settings.model->recipe().batch_size, std::max<int64_t>(16, fitting));
}

// What makes sense or not depending on the model and the data.
void check_combination(const Job& job) {
  const Settings& settings = job.settings;
  const Traffic traffic = settings.strategy->plan(job.graph.parameters, 1).traffic;
  const char* stale_key = traffic.asynchronous ? "strategy.asynchronous" : "strategy.staleness";
  if (traffic.is_stale() && job.graph.signature.is_whole_graph() &&
      job.graph.uses<op::Aggregate>()) {
    throw OptionError(stale_key,
                      "workers share each pass over a whole graph, so none can run ahead");
  }
  if (traffic.is_stale() && job.graph.uses<op::BatchNorm>() && !traffic.local_batch_norm) {
    throw OptionError(stale_key,
                      "batch norm over the global batch keeps workers in step: set "
                      "strategy.local_batch_norm too");
  }
  if (traffic.is_stale() && settings.clip_norm) {
    throw OptionError("clip_norm", "workers that do not wait for one another have no global norm");
  }
  if (settings.accumulation_steps > 1 && job.graph.signature.is_whole_graph()) {
    throw OptionError("accumulation_steps",
                      "every pass would compute the whole graph, saving nothing");
  }
  const bool validates = job.dataset->size(Split::validation) > 0;
  for (const auto& [key, needs_it] :
       {std::pair{"checkpoint.best", settings.checkpoint.best},
        {"early_stopping", settings.early_stopping.patience.has_value()},
        {"validate", settings.validate.every_steps || settings.validate.every_epochs}}) {
    if (needs_it && !validates)
      throw OptionError(key, "this needs a validation part: set dataset.validation");
  }
  if (settings.cluster.evaluator && !validates && job.dataset->size(Split::test) == 0) {
    throw OptionError("cluster.evaluator", "the data has no held-out part to score");
  }
  const std::vector<std::string> metrics = metric_names(job.graph.signature);
  if (const std::string name = settings.checkpoint.monitor_name();
      std::ranges::count(metrics, name) == 0) {
    throw OptionError("checkpoint.monitor", "this data has no {}.{}", name, suggest("", metrics));
  }
}

ParsedData parse_data(const Typed<Reader>& reader, const std::optional<PinnedCheckpoint>& earlier) {
  try {
    return ParsedData::of(reader, earlier
                                      ? earlier->checkpoint.folder() / RunFolder::preprocessing_name
                                      : fs::path());
  } catch (const OptionError& error) {
    throw OptionError("dataset." + error.key, "{}", error.what());
  }
}

// Once a run has a checkpoint, that has the extended preprocessing, and the earlier run may go.
std::optional<PinnedCheckpoint> find_earlier(const Settings& settings, bool has_begun) {
  if (settings.warm_start.empty()) return std::nullopt;
  if (has_begun) return RunFolder{settings.output}.history().newest();
  std::optional<PinnedCheckpoint> found = RunFolder{settings.warm_start}.open_model();
  if (!found)
    throw OptionError("warm_start", "{} is not a run with a checkpoint",
                      settings.warm_start.string());
  return found;
}

void check_start(Job& job) {
  const auto keep = [&](const std::vector<Remark>& remarks) {
    std::ranges::copy(remarks, std::back_inserter(job.data.remarks));
  };
  if (job.warm_start) keep(WarmStart(job, job.warm_start->checkpoint).remarks());
  if (!job.settings.model->weights.empty()) keep(WeightsFile(job).remarks());
}

}  // namespace

Graph build_graph(const Settings& settings, Signature signature) {
  Graph graph{std::move(signature)};
  try {
    settings.model->build(Scope(graph));
  } catch (const InputError& error) {
    throw OptionError("model", "{} does not suit this data: {}", settings.model.type, error.what());
  }
  if (const int64_t given = graph.signature.sampled_hops;
      given > 0 && given != graph.nodes.back().hops) {
    throw OptionError("dataset.fanouts", "there are {}, but the model's graph layers are {}", given,
                      graph.nodes.back().hops);
  }
  tune_parameters(settings, graph);
  return fuse(std::move(graph));
}

Job::Job(Settings given, ParsedData parsed)
    : settings(std::move(given)),
      data(std::move(parsed)),
      dataset(settings.dataset->open(*data.arrays)),
      graph(build_graph(settings, dataset->signature())),
      class_weights(weigh_classes(settings.loss, graph.signature, *data.arrays)) {
  if (train_size() == 0) throw OptionError("dataset", "there is nothing to train on");
  settings.batch_size = settings.batch_size.value_or(default_batch_size(*this));
  batch_size = std::min(*settings.batch_size, train_size());

  const Recipe recipe = settings.model->recipe();
  if (settings.leaves_length_open && recipe.patience > 0 && dataset->size(Split::validation) > 0) {
    constexpr int64_t most_epochs = 100;
    settings.epochs = most_epochs;
    settings.early_stopping.patience = recipe.patience;
  }
}

Job Job::prepare(const Document& document, Catalogues catalogues) {
  Settings settings = Settings::read(document, catalogues);
  try {
    const bool has_begun =
        !settings.output.empty() && !RunFolder{settings.output}.history().steps().empty();
    std::optional<PinnedCheckpoint> earlier = find_earlier(settings, has_begun);
    ParsedData data = parse_data(settings.dataset, earlier);
    Job job(std::move(settings), std::move(data));
    check_combination(job);
    job.warm_start = std::move(earlier);
    if (!has_begun) check_start(job);
    return job;
  } catch (const OptionError& error) {
    document.fail(error.key, error.what());
  }
}

void Job::write_serving(const fs::path& path) const {
  const Draft draft(path);
  ArrayWriter arrays(path.parent_path());
  write_signature(graph.signature, arrays);
  arrays.add_count("is_graph", graph.signature.is_graph ? 1 : 0);
  for (const std::string& hint : data.hints) arrays.add_count(hint, 1);
  dataset->remember(arrays);
  arrays.write(draft.path());
  draft.publish();
}

int64_t Job::epoch_size() const {
  if (settings.steps_per_epoch) return *settings.steps_per_epoch * batch_size;
  return settings.drop_last ? train_size() / batch_size * batch_size : train_size();
}

void Job::place(int workers, int threads, int host_count) {
  settings.cluster.workers = workers;
  settings.cluster.threads = threads;
  plan = settings.strategy->plan(
      graph.parameters, workers,
      hosts.of_workers.empty() ? Hosts::evenly(workers, host_count) : hosts);
  plan.traffic.clip_norm = settings.clip_norm.value_or(0);
}

}  // namespace disttrain
