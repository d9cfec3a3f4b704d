#include "train/job.h"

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
    return {std::move(settings), std::move(data)};
  } catch (const OptionError& error) {
    document.fail(error.key, error.what());
  }
}

void Job::place(int workers, int threads) {
  settings.cluster.workers = workers;
  settings.cluster.threads = threads;
  plan = settings.strategy->plan(graph.parameters, workers);
}

}  // namespace disttrain
