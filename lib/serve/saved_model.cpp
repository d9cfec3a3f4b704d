#include "serve/saved_model.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "data/id_list.h"
#include "data/samples.h"
#include "engine/cpu_processor.h"
#include "train/compatibility.h"
#include "train/progress.h"

namespace disttrain {
namespace {

// A run that lacks the file has it made again, from its data.
std::unique_ptr<Arrays> open_serving(const RunFolder& folder, const Document& config,
                                     Catalogues catalogues) {
  if (fs::exists(folder.serving())) return std::make_unique<Arrays>(folder.serving());
  const Job job = Job::prepare(config, catalogues);
  check_resumable(job, folder.open_checkpoint("", "").checkpoint);
  const TemporaryFolder elsewhere("disttrain");
  job.write_serving(elsewhere.path() / "serving");
  return std::make_unique<Arrays>(elsewhere.path() / "serving");
}

}  // namespace

SavedModel::SavedModel(const Document& config, Catalogues catalogues, const std::string& checkpoint)
    : settings(Settings::read(config, catalogues)), folder{settings.output} {
  const std::optional<int64_t> exported =
      checkpoint.empty() && fs::exists(folder.model()) ? folder.model_step() : std::nullopt;
  std::optional<PinnedCheckpoint> pinned;
  if (!exported) pinned = folder.open_checkpoint(checkpoint, settings.checkpoint.monitor_name());
  step = pinned ? Progress::of(pinned->checkpoint).step : exported.value_or(0);
  fitted = std::make_unique<Arrays>((pinned ? pinned->checkpoint.folder() : folder.path) /
                                    RunFolder::preprocessing_name);
  serving = open_serving(folder, config, catalogues);

  Signature signature = read_signature(*serving);
  signature.is_graph = serving->count("is_graph") != 0;
  try {
    graph = build_graph(settings, signature);
  } catch (const OptionError& error) {
    config.fail(error.key, error.what());
  }
  pinned ? read_checkpoint(pinned->checkpoint) : map_model_file();
  if (!settings.uses_gpus()) return;
  on_gpu_ =
      std::make_unique<LoneWorker>(settings, graph, [&](int parameter, const TensorRows& wanted) {
        copy_rows({weights(parameter).data(), wanted.width}, wanted.memory, wanted.rows.count,
                  wanted.width);
        return true;
      });
}

int64_t SavedModel::rows_at_once() const {
  return on_gpu_ ? on_gpu_->processor->rows_at_once() : rows_in_cache(graph);
}

std::vector<float> SavedModel::score_on_gpu(const Batch& batch) const {
  const std::scoped_lock turn(gpu_turn_);
  on_gpu_->engine.fetch(std::span(&batch, 1));
  const std::span<const float> outputs = on_gpu_->processor->score(batch);
  return {outputs.begin(), outputs.end()};
}

void SavedModel::map_model_file() {
  const SafetensorsFile file(folder.model());
  const Bytes bytes = memory_.emplace_back(Mapping::of_file(file.file())).as();
  for (const Parameter& parameter : graph.parameters) {
    const SafetensorsFile::Entry& entry = file.entry(parameter.name, dtype_of<float>());
    if (entry.info.shape != parameter.shape) {
      throw InputError("{}: {} has the shape {}, but the model's has {}", folder.model().string(),
                       parameter.name, entry.info.shape, parameter.shape);
    }
    weights_.emplace_back(reinterpret_cast<const float*>(entry.bytes.of(bytes).data()),
                          parameter.size());
  }
}

void SavedModel::read_checkpoint(const Checkpoint& checkpoint) {
  for (const Parameter& parameter : graph.parameters) {
    const std::span<float> values =
        memory_.emplace_back(Mapping::zeros(parameter.size() * int64_t{sizeof(float)}))
            .as<float>()
            .first(parameter.size());
    const int64_t width = parameter.row_width();
    checkpoint.read({parameter.name,
                     parameter.shape,
                     width,
                     {.count = parameter.row_count()},
                     {values.data(), width}});
    weights_.emplace_back(values);
  }
}

std::pair<float, float> SavedModel::label_mean_and_deviation() const {
  const std::span<const float> scaling = fitted->get_or_none<float>(label_scaling);
  return scaling.size() == 2 ? std::pair(scaling[0], scaling[1]) : std::pair(0.F, 1.F);
}

}  // namespace disttrain
