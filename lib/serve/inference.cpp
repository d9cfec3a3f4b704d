#include "serve/inference.h"

#include <omp.h>

#include <cmath>

#include "core/log.h"

namespace disttrain {

// A table is read in place: its rows are the ids.
Predictor::Predictor(const SavedModel& model)
    : model_(model), graph_(model.graph), executor_(model.graph, alone_, alone_) {
  // Chunks run side by side, each on one thread. A whole graph is one chunk.
  const int threads = graph_.signature.is_graph ? omp_get_num_procs() : 1;
  if (thread_local int prepared = 0; std::exchange(prepared, threads) != threads)
    prepare_to_compute(threads);
  for (int index = 0; index < std::ssize(graph_.parameters); ++index) {
    const std::span<const float> weights = model.weights(index);
    views_.push_back({.weights = {const_cast<float*>(weights.data()), weights.size()}});
  }
}

std::span<const float> Predictor::run(const Batch& batch) {
  if (model_.settings.uses_gpus()) return from_gpu_ = model_.score_on_gpu(batch);
  for (size_t index = 0; index < views_.size(); ++index) {
    const Parameter& parameter = graph_.parameters[index];
    if (parameter.is_table()) views_[index].slots = batch.inputs[parameter.input].ids;
  }
  return executor_.forward({batch, views_});
}

NewData::NewData(const SavedModel& model, const fs::path& path, RawRequest::Purpose purpose,
                 Words columns) {
  try {
    input_ =
        model.settings.dataset->open_raw({path, purpose, std::move(columns), model.graph.signature,
                                          *model.fitted, *model.serving, scratch_});
  } catch (const OptionError& error) {
    throw InputError("{}: {}",
                     error.key == "INPUT" || error.key.starts_with("dataset.")
                         ? error.key
                         : "dataset." + error.key,
                     error.what());
  }
  print_remarks(scratch_.remarks());
}

NewData::~NewData() {
  try {
    lease_.end();
  } catch (const std::exception& error) {
    log::warning("{}", error.what());
  }
}

Inferred infer(const SavedModel& model, const RawChunk& chunk, int64_t list_length) {
  const int64_t at_once =
      model.graph.signature.is_graph ? chunk.samples : divide_up(model.rows_at_once(), list_length);
  Predictor predictor(model);
  Inferred all;
  Batch batch;
  for (int64_t start = 0; start < chunk.samples; start += at_once) {
    chunk.fill({start, std::min(chunk.samples, start + at_once)}, batch);
    const std::span<const float> outputs = predictor.run(batch);
    all.outputs.insert(all.outputs.end(), outputs.begin(), outputs.end());
    all.labels.insert(all.labels.end(), batch.labels.begin(), batch.labels.end());
  }
  return all;
}

void to_probabilities(std::span<const float> logits, std::vector<float>& probabilities) {
  probabilities.assign(logits.size() == 1 ? 1 : 0, 0);
  probabilities.insert(probabilities.end(), logits.begin(), logits.end());
  const float largest = std::ranges::max(probabilities);
  double sum = 0;
  for (float& each : probabilities) sum += each = std::exp(each - largest);
  for (float& each : probabilities) each = static_cast<float>(each / sum);
}

}  // namespace disttrain
