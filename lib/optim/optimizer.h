#pragma once

#include <string>
#include <vector>

#include "config/options.h"
#include "optim/rule.h"

namespace disttrain {

// An optimizer's settings. The state lives with the parameters' holders.
class Optimizer : public Configurable {
 public:
  enum class Kind { sgd, adam, adamw, adagrad, rmsprop };

  // Starts from PyTorch's defaults.
  explicit Optimizer(Kind kind);

  void declare(Options& options) override;
  void check() const override;

  Rule rule() const;

  // The update of step `step`, counted from 1, with the learning rate scaled by `lr_factor`.
  Update update(int64_t step, double lr_factor) const;

  double lr = 1e-3;
  double weight_decay = 0;
  double momentum = 0;
  bool nesterov = false;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double alpha = 0.99;
  double eps = 1e-8;

 private:
  Kind kind_;
};

const Catalogue<Optimizer>& optimizers();

// PyTorch's names for a rule's states, in order.
std::vector<std::string> state_names(Rule rule);

}  // namespace disttrain
