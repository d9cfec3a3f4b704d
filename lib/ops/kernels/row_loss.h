#pragma once

#include <cstdint>

// The losses of one labelled row, before its weight.
namespace disttrain::kernels {

struct RowLoss {
  float loss;
  bool is_correct;
  float slope = 0;  // with one output, the loss's derivative
};

// `small` is exp(-|logit|), which cannot overflow, and `soft` is log1p(small).
constexpr RowLoss binary_loss(float logit, float small, float soft, float label, float smoothing) {
  const float target = label + smoothing * (0.5F - label);
  return {.loss = soft + (logit > 0 ? logit : 0) - logit * target,
          .is_correct = (logit > 0 ? 1.F : 0.F) == label,
          .slope = (logit > 0 ? 1 : small) / (1 + small) - target};
}

struct ClassTarget {
  int64_t classes;
  int64_t truth;
  float smoothing;

  // Of every class's target.
  constexpr float floor() const { return smoothing / static_cast<float>(classes); }
};

constexpr RowLoss class_loss(const float* log_chances, ClassTarget target) {
  const float own = log_chances[target.truth];
  int rivals = 0;  // the first of equal classes is the prediction
  for (int64_t i = 0; i < target.truth; ++i) rivals += log_chances[i] >= own ? 1 : 0;
  for (int64_t i = target.truth; i < target.classes; ++i) rivals += log_chances[i] <= own ? 0 : 1;
  const float floor = target.floor();
  float loss = -(1 - target.smoothing) * own;
  for (int64_t i = 0; floor > 0 && i < target.classes; ++i) loss -= floor * log_chances[i];
  return {loss, rivals == 0};
}

// The loss's derivative by one class's logit.
constexpr float class_slope(float chance, int64_t index, ClassTarget target) {
  return chance - target.floor() - (index == target.truth ? 1 - target.smoothing : 0);
}

}  // namespace disttrain::kernels
