#include "models/layers/layer.h"

namespace disttrain {

void Layer::declare(Options& options) {
  declare_own(options);
  options.add(
      "name", name,
      "For its parameters, and for later layers to refer to. By default, its number from 0.");
  options.add("input", input,
              "Earlier layers, or inputs of the data, by name or pattern. By default, the layer "
              "before. Unless the layer itself combines several, they are concatenated.");
  options.add_choice("activation", activation_, "Applied to its result.",
                     {"none", "relu", "sigmoid", "tanh", "gelu", "silu", "leaky_relu"});
}

Value Layer::build(const Scope& model, const std::string& own_name,
                   const Operands& operands) const {
  Value y = apply(model, own_name, operands);
  if (activation_ == Activation::none) return y;
  if (activation_ == Activation::relu) return model.relu(y);
  constexpr int first =
      static_cast<int>(Activation::sigmoid);  // from here on, they are in the graph's order
  return model.activation(y,
                          static_cast<op::Activation::Kind>(static_cast<int>(activation_) - first));
}

}  // namespace disttrain
