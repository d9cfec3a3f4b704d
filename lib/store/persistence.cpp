#include "store/persistence.h"

#include "core/mapping.h"
#include "optim/optimizer.h"
#include "store/initialize.h"

namespace disttrain {

void start_holding(Holding& holding, const Origin& origin) {
  const RowView<float> weights = holding.memory(0);
  if (origin.checkpoint == nullptr) {
    initialize(holding.parameter(), holding.rows(), origin.seed, weights);
  } else {
    for (const TensorRows& tensor : tensors_of(holding, origin.rule))
      origin.checkpoint->read(tensor);
  }
  if (holding.parameter().is_table()) {
    prefer_huge_pages(
        std::as_bytes(std::span(weights.data, holding.rows().count * weights.stride)));
  }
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
