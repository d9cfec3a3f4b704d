#include "store/persistence.h"

#include "core/mapping.h"
#include "optim/optimizer.h"
#include "store/initialize.h"

namespace disttrain {

void start_holding(Holding& holding, const Origin& origin) {
  const RowView<float> weights = holding.memory(0);
  if (origin.checkpoint == nullptr)
    initialize(holding.parameter(), holding.rows(), origin.seed, weights);
  for (const TensorRows& tensor : tensors_of(holding, origin.rule)) {
    if (origin.checkpoint == nullptr) {
      if (origin.overlay) origin.overlay(holding.parameter(), tensor);
    } else if (tensor.name == holding.parameter().name || origin.checkpoint->has(tensor.name)) {
      origin.checkpoint->read(tensor);  // what was frozen has no state to read
    }
  }
  if (holding.parameter().is_table()) {
    prefer_huge_pages(
        std::as_bytes(std::span(weights.data, holding.rows().count * weights.stride)));
  }
}

void load_weights(Holding& holding, const Checkpoint& checkpoint) {
  checkpoint.read(tensors_of(holding, Rule::sgd)[0]);
}

std::vector<TensorRows> tensors_of(Holding& holding, Rule rule) {
  const Parameter& parameter = holding.parameter();
  std::vector<TensorRows> tensors;
  const auto add = [&](std::string name) {
    tensors.push_back({std::move(name), parameter.shape, parameter.row_width(), holding.rows(),
                       holding.memory(static_cast<int>(tensors.size()))});
  };
  add(parameter.name);
  if (!parameter.is_trained()) return tensors;
  for (const std::string& state : state_names(rule)) add(parameter.name + "/" + state);
  return tensors;
}

}  // namespace disttrain
