#pragma once

#include <memory>
#include <mutex>

#include "core/mapping.h"
#include "data/id_list.h"
#include "train/processors.h"
#include "train/run_folder.h"
#include "train/settings.h"

namespace disttrain {

// A trained model with its preprocessing, from a run's folder alone.
class SavedModel {
 public:
  // `checkpoint` is as for RunFolder::open_checkpoint; if empty, the run's own model.
  SavedModel(const Document& config, Catalogues catalogues, const std::string& checkpoint);

  // All of a parameter. The pages of a large table are read only as they are used.
  std::span<const float> weights(int parameter) const { return weights_[parameter]; }

  // How many rows are best computed at once.
  int64_t rows_at_once() const;

  // If the settings use a GPU. Threads take turns at it.
  std::vector<float> score_on_gpu(const Batch& batch) const;

  Words class_names() const { return disttrain::class_names(graph.signature, *fitted); }
  // A regression's output is (label - mean) / deviation.
  std::pair<float, float> label_mean_and_deviation() const;

  Settings settings;
  RunFolder folder;
  int64_t step = 0;
  std::unique_ptr<Arrays> fitted;
  std::unique_ptr<Arrays> serving;
  Graph graph;  // over a whole graph, even if training sampled it

 private:
  void map_model_file();
  void read_checkpoint(const Checkpoint& checkpoint);

  std::vector<Mapping> memory_;
  std::vector<std::span<const float>> weights_;
  std::unique_ptr<LoneWorker> on_gpu_;
  mutable std::mutex gpu_turn_;
};

}  // namespace disttrain
