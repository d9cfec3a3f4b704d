#include "train/job.h"

#include <algorithm>

#include "config/suggest.h"
#include "train/metrics.h"

namespace disttrain {
namespace {

Graph build_graph(const Typed<Model>& model, Signature signature) {
  Graph graph{std::move(signature)};
  try {
    model->build(Scope(graph));
  } catch (const InputError& error) {
    throw OptionError("model", "{} does not suit this data: {}", model.type, error.what());
  }
  return fuse(std::move(graph));
}

// What makes sense or not depending on the model and the data.
void check_combination(const Job& job) {
  const Settings& settings = job.settings;
  const Traffic traffic = settings.strategy->plan(job.graph.parameters, 1).traffic;
  const char* stale_key = traffic.asynchronous ? "strategy.asynchronous" : "strategy.staleness";
  if (traffic.is_stale() && job.graph.uses<op::Aggregate>()) {
    throw OptionError(stale_key,
                      "workers share each pass over a whole graph, so none can run ahead");
  }
  if (traffic.is_stale() && job.graph.uses<op::BatchNorm>() && !traffic.local_batch_norm) {
    throw OptionError(stale_key,
                      "batch norm over the global batch keeps workers in step: set "
                      "strategy.local_batch_norm too");
  }
  if (settings.accumulation_steps > 1 && job.graph.signature.is_graph) {
    throw OptionError("accumulation_steps",
                      "every pass would compute the whole graph, saving nothing");
  }
  const bool validates = job.dataset->size(Split::validation) > 0;
  if (settings.checkpoint.best && !validates) {
    throw OptionError("checkpoint.best", "this needs a validation part: set dataset.validation");
  }
  if (settings.cluster.evaluator && !validates && job.dataset->size(Split::test) == 0) {
    throw OptionError("cluster.evaluator", "the data has no held-out part to score");
  }
  const std::vector<std::string> metrics = metric_names(job.graph.signature.task);
  if (const std::string name = settings.checkpoint.monitor_name();
      std::ranges::count(metrics, name) == 0) {
    throw OptionError("checkpoint.monitor", "this data has no {}.{}", name, suggest("", metrics));
  }
}

CachedData parse_data(const Typed<Reader>& reader) {
  try {
    return cached(reader);
  } catch (const OptionError& error) {
    throw OptionError("dataset." + error.key, "{}", error.what());
  }
}

}  // namespace

Job::Job(Settings given, CachedData parsed)
    : settings(std::move(given)),
      data(std::move(parsed)),
      arrays(std::make_unique<Arrays>(data.file)),
      dataset(settings.dataset->open(*arrays)),
      graph(build_graph(settings.model, dataset->signature())),
      batch_size(settings.batch_size.value_or(
          graph.signature.is_graph ? train_size() : settings.model->recipe().batch_size)) {
  if (train_size() == 0) throw OptionError("dataset", "there is nothing to train on");
  settings.batch_size = batch_size;
}

Job Job::prepare(const Document& document, Catalogues catalogues) {
  Settings settings = Settings::read(document, catalogues);
  try {
    CachedData data = parse_data(settings.dataset);
    Job job(std::move(settings), std::move(data));
    check_combination(job);
    return job;
  } catch (const OptionError& error) {
    document.fail(error.key, error.what());
  }
}

void Job::place(int workers, int threads, int hosts) {
  settings.cluster.workers = workers;
  settings.cluster.threads = threads;
  plan = settings.strategy->plan(graph.parameters, workers, hosts);
}

}  // namespace disttrain
