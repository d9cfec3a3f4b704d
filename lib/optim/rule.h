#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "core/portable.h"

// The update rules, as scalar functions that serve dense slices, table rows and GPUs alike. They
// follow torch.optim.
namespace disttrain {

enum class Rule : int32_t { sgd, momentum, adam, adagrad, rmsprop, rmsprop_momentum };

// How many floats of state a rule keeps for each weight.
constexpr int state_count(Rule rule) {
  if (rule == Rule::sgd) return 0;
  return rule == Rule::adam || rule == Rule::rmsprop_momentum ? 2 : 1;
}

// Everything that one step's update needs, worked out once.
struct Update {
  Rule rule = Rule::sgd;
  float lr = 0;             // for Adam, with the first moment's bias correction
  float decay = 0;          // of the weight, added to the gradient
  float shrink = 1;         // AdamW's decoupled decay
  float momentum = 0;       // or Adam's first beta
  float gradient_gain = 0;  // momentum: Nesterov's share of the gradient; Adam: 1 - beta1
  float velocity_gain = 1;  // momentum: the share of the velocity
  float square_keep = 0;    // beta2, or RMSprop's alpha
  float square_gain = 0;    // 1 - square_keep, rounded once
  float root_scale = 1;     // the second moment's bias correction
  float eps = 0;
  float clip = 1;            // multiplies the gradient
  float decoupled_rate = 0;  // for AdamW, the learning rate that its decay is scaled by

  // For a parameter with its own share of the learning rate, or its own decay.
  Update tuned(double lr_scale, std::optional<double> weight_decay) const {
    Update own = *this;
    own.lr = static_cast<float>(lr * lr_scale);
    own.shrink = static_cast<float>(
        1 - lr_scale * (weight_decay ? decoupled_rate * *weight_decay : 1.0 - shrink));
    if (weight_decay && decoupled_rate == 0) own.decay = static_cast<float>(*weight_decay);
    return own;
  }
};

// `state` points at the weight's first state, and its second is `stride` further on.
template <Rule rule>
DISTTRAIN_PORTABLE inline void update_weight(const Update& u, float& weight, float gradient,
                                             float* state, int64_t stride) {
  const float g = u.clip * gradient + u.decay * weight;
  if constexpr (rule == Rule::sgd) {
    weight -= u.lr * g;
  } else if constexpr (rule == Rule::momentum) {
    state[0] = u.momentum * state[0] + g;
    weight -= u.lr * (u.gradient_gain * g + u.velocity_gain * state[0]);
  } else if constexpr (rule == Rule::adam) {
    const float mean = state[0] = u.momentum * state[0] + u.gradient_gain * g;
    const float square = state[stride] = u.square_keep * state[stride] + u.square_gain * g * g;
    weight = weight * u.shrink - u.lr * mean / (std::sqrt(square) * u.root_scale + u.eps);
  } else if constexpr (rule == Rule::adagrad) {
    state[0] += g * g;
    weight -= u.lr * g / (std::sqrt(state[0]) + u.eps);
  } else {
    state[0] = u.square_keep * state[0] + u.square_gain * g * g;
    float step = g / (std::sqrt(state[0]) + u.eps);
    if constexpr (rule == Rule::rmsprop_momentum) {
      step = state[stride] = u.momentum * state[stride] + step;
    }
    weight -= u.lr * step;
  }
}

// Calls body.operator()<rule>(), so that the choice is made outside the loops.
template <class Body>
constexpr void with_rule(Rule rule, const Body& body) {
  switch (rule) {
    case Rule::sgd:
      return body.template operator()<Rule::sgd>();
    case Rule::momentum:
      return body.template operator()<Rule::momentum>();
    case Rule::adam:
      return body.template operator()<Rule::adam>();
    case Rule::adagrad:
      return body.template operator()<Rule::adagrad>();
    case Rule::rmsprop:
      return body.template operator()<Rule::rmsprop>();
    case Rule::rmsprop_momentum:
      return body.template operator()<Rule::rmsprop_momentum>();
  }
}

// What brings a gradient with this sum of squares down to the norm `limit`.
DISTTRAIN_PORTABLE inline double clip_factor(double squares, double limit) {
  constexpr double eps = 1e-6;  // as in torch.nn.utils.clip_grad_norm_
  return std::min(1.0, limit / (std::sqrt(squares) + eps));
}

}  // namespace disttrain
