#pragma once

#include "models/parts.h"

namespace disttrain {

// One entry of a user's own network.
class Layer : public Configurable {
 public:
  // What a layer reads: inputs of the data that are ids, and values.
  struct Operands {
    std::vector<int> ids;
    std::vector<Value> values;
  };

  void declare(Options& options) final;

  virtual bool takes_ids() const { return false; }
  // With its activation.
  Value build(const Scope& model, const std::string& own_name, const Operands& operands) const;

  std::string name;
  Words input;

 protected:
  enum class Activation { none, relu, sigmoid, tanh, gelu, silu, leaky_relu };

  virtual void declare_own(Options& /*options*/) {}
  virtual Value apply(const Scope& model, const std::string& own_name,
                      const Operands& operands) const = 0;

  Activation activation_ = Activation::none;
};

const Catalogue<Layer>& layer_types();

}  // namespace disttrain
