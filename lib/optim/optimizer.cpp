#include "optim/optimizer.h"

#include <cmath>

namespace disttrain {
namespace {

Entry<Optimizer> entry(TypeName type, Optimizer::Kind kind) {
  return {std::move(type), [kind] { return std::make_unique<Optimizer>(kind); }};
}

}  // namespace

Optimizer::Optimizer(Kind kind) : kind_(kind) {
  if (kind == Kind::adagrad || kind == Kind::rmsprop) lr = 1e-2;
  if (kind == Kind::adagrad) eps = 1e-10;
  if (kind == Kind::adamw) weight_decay = 1e-2;
}

void Optimizer::declare(Options& options) {
  options.add("lr", lr, "The learning rate.", positive);
  options.add("weight_decay", weight_decay,
              kind_ == Kind::adamw ? "Decoupled decay." : "L2 decay, added to the gradient.");
  if (kind_ == Kind::sgd || kind_ == Kind::rmsprop) {
    options.add("momentum", momentum, "How much of the velocity a step keeps.", below_one);
  }
  if (kind_ == Kind::sgd) options.add("nesterov", nesterov, "Nesterov's form of momentum.");
  if (rule() == Rule::adam) {
    options.add("beta1", beta1, "Decay of the gradient's mean.", below_one);
    options.add("beta2", beta2, "Decay of the gradient's mean square.", below_one);
  }
  if (kind_ == Kind::rmsprop) {
    options.add("alpha", alpha, "Decay of the gradient's mean square.", below_one);
  }
  if (kind_ != Kind::sgd) options.add("eps", eps, "Added to the divisor.", {.min = 1e-30});
}

void Optimizer::check() const {
  if (nesterov && momentum == 0) throw OptionError("nesterov", "this needs a momentum above 0");
}

Rule Optimizer::rule() const {
  if (kind_ == Kind::sgd) return momentum > 0 ? Rule::momentum : Rule::sgd;
  if (kind_ == Kind::rmsprop) return momentum > 0 ? Rule::rmsprop_momentum : Rule::rmsprop;
  return kind_ == Kind::adagrad ? Rule::adagrad : Rule::adam;
}

Update Optimizer::update(int64_t step, double lr_factor) const {
  const auto single = [](double value) { return static_cast<float>(value); };
  const double rate = lr * lr_factor;
  const double keep = kind_ == Kind::rmsprop ? alpha : beta2;
  Update made{.rule = rule(),
              .lr = single(rate),
              .decay = single(kind_ == Kind::adamw ? 0 : weight_decay),
              .shrink = single(kind_ == Kind::adamw ? 1 - rate * weight_decay : 1),
              .momentum = single(momentum),
              .gradient_gain = single(nesterov ? 1 : 0),
              .velocity_gain = single(nesterov ? momentum : 1),
              .square_keep = single(keep),
              .square_gain = single(1 - keep),
              .eps = single(eps),
              .decoupled_rate = single(kind_ == Kind::adamw ? rate : 0)};
  if (made.rule == Rule::adam) {
    made.lr = single(rate / (1 - std::pow(beta1, step)));
    made.momentum = single(beta1);
    made.gradient_gain = single(1 - beta1);
    made.root_scale = single(1 / std::sqrt(1 - std::pow(beta2, step)));
  }
  return made;
}

const Catalogue<Optimizer>& optimizers() {
  using enum Optimizer::Kind;
  static const Catalogue<Optimizer> catalogue{
      entry({"sgd", "Stochastic gradient descent, with or without momentum."}, sgd),
      entry({"adam", "Adam."}, adam),
      entry({"adamw", "Adam with decoupled weight decay."}, adamw),
      entry({"adagrad", "Adagrad."}, adagrad),
      entry({"rmsprop", "RMSprop, with or without momentum."}, rmsprop),
  };
  return catalogue;
}

std::vector<std::string> state_names(Rule rule) {
  switch (rule) {
    case Rule::sgd:
      break;
    case Rule::momentum:
      return {"momentum_buffer"};
    case Rule::adam:
      return {"exp_avg", "exp_avg_sq"};
    case Rule::adagrad:
      return {"sum"};
    case Rule::rmsprop:
      return {"square_avg"};
    case Rule::rmsprop_momentum:
      return {"square_avg", "momentum_buffer"};
  }
  return {};
}

}  // namespace disttrain
