#pragma once

#include "config/options.h"
#include "data/reader.h"
#include "graph/scope.h"

namespace disttrain {

// How to train a model where the config does not say.
struct Recipe {
  const char* optimizer = "adam";
  double lr = 1e-3;
  double momentum = 0;
  double weight_decay = 0;
  const char* schedule = "constant";
  int64_t epochs = 10;
  // Above 0: where there is a validation part, early stopping decides the epochs instead.
  int64_t patience = 0;
  int64_t batch_size = 256;  // or less, so that a small set has enough steps
  DataRecipe data{};
};

// A kind of model, with the user's options for it.
class Model : public Configurable {
 public:
  void declare(Options& options) final {
    declare_own(options);
    options.add("weights", weights, "A safetensors file to start from.");
  }

  // Returns the last value that it adds: `signature().outputs` logits, or a prediction.
  virtual Value build(const Scope& model) const = 0;

  virtual Recipe recipe() const { return {}; }

  // Our name for a tensor of another library's file; empty for one that the model has no use for.
  virtual std::string own_name(const std::string& name) const { return name; }

  fs::path weights;

 protected:
  virtual void declare_own(Options& /*options*/) {}
};

}  // namespace disttrain
