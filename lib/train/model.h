#pragma once

#include "config/options.h"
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
  int64_t batch_size = 256;
};

// A kind of model, with the user's options for it.
class Model : public Configurable {
 public:
  // Returns the last value that it adds: `signature().outputs` logits, or a prediction.
  virtual Value build(const Scope& model) const = 0;

  virtual Recipe recipe() const { return {}; }
};

}  // namespace disttrain
