#include "store/persistence.h"

#include "core/mapping.h"
#include "optim/optimizer.h"
#include "store/initialize.h"

namespace disttrain {

RowSource rows_of(const Checkpoint& checkpoint) {
  return [checkpoint](int /*parameter*/, const TensorRows& wanted) {
    const bool is_state = wanted.name.find('/') != std::string::npos;
    if (is_state && !checkpoint.has(wanted.name)) return false;  // what was frozen has none
    checkpoint.read(wanted);
    return true;
  };
}

RowSource first_rows(std::span<const Parameter> parameters, Random seed,
                     std::function<void(const Parameter&, const TensorRows&)> overlay) {
  return [=, overlay = std::move(overlay)](int index, const TensorRows& wanted) {
    if (index < 0) return false;
    if (index >= std::ssize(parameters) || parameters[index].shape != wanted.shape ||
        parameters[index].row_width() != wanted.width) {
      throw Error("another rank asked for a parameter that the model does not have");
    }
    const Parameter& parameter = parameters[index];
    if (wanted.name == parameter.name) initialize(parameter, wanted.rows, seed, wanted.memory);
    if (overlay) overlay(parameter, wanted);
    return true;
  };
}

void fill_holding(Holding& holding, Rule rule, const RowSource& source) {
  for (const TensorRows& tensor : tensors_of(holding, rule))
    source(holding.piece().parameter, tensor);
  if (!holding.parameter().is_table()) return;
  const RowView<float> weights = holding.memory(0);
  prefer_huge_pages(std::as_bytes(std::span(weights.data, holding.rows().count * weights.stride)));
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
