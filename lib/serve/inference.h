#pragma once

#include "data/cache.h"
#include "ops/executor.h"
#include "serve/saved_model.h"

// Runs a saved model over new data, on all cores.
namespace disttrain {

// The forward pass, for one thread.
class Predictor {
 public:
  explicit Predictor(const SavedModel& model);

  // {rows, outputs}, valid until the next call.
  std::span<const float> run(const Batch& batch);

 private:
  const SavedModel& model_;
  const Graph& graph_;
  Group alone_;
  Executor executor_;
  std::vector<ParameterView> views_;
  std::vector<float> from_gpu_;
};

// The user's input, open for reading.
class NewData {
 public:
  NewData(const SavedModel& model, const fs::path& path, RawRequest::Purpose purpose,
          Words columns);

  ~NewData();

  const RawInput* operator->() const { return input_.get(); }

 private:
  CacheLease lease_;
  TemporaryFolder workspace_{"disttrain"};
  ArrayWriter scratch_{workspace_.path()};
  std::unique_ptr<RawInput> input_;
};

// The model's outputs and the labels of all of a chunk's samples, each of `list_length` rows.
struct Inferred {
  std::vector<float> outputs;
  std::vector<float> labels;
};
Inferred infer(const SavedModel& model, const RawChunk& chunk, int64_t list_length = 1);

// Turns one sample's logits into the probability of each class. One logit stands for two classes.
void to_probabilities(std::span<const float> logits, std::vector<float>& probabilities);

}  // namespace disttrain
