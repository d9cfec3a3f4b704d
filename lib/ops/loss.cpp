#include "ops/loss.h"

#include <ATen/ops/_log_softmax.h>
#include <ATen/ops/exp.h>
#include <ATen/ops/log1p.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/simd.h"
#include "ops/tensors.h"

// Exponentials and logarithms go through LibTorch, whose kernels are vectorised.
namespace disttrain {
namespace {

Tally squared_error(std::span<const float> outputs, std::span<const float> labels,
                    std::span<float> gradient, float weight) {
  Tally tally;
  for (size_t row = 0; row < labels.size(); ++row) {
    const bool counts = !std::isnan(labels[row]);
    const float error = counts ? outputs[row] - labels[row] : 0;
    tally += {.loss = double{error} * error, .count = counts ? 1 : 0};
    if (!gradient.empty()) gradient[row] = 2 * weight * error;
  }
  return tally;
}

// `small` is exp(-|logit|), which cannot overflow, and `soft` is log1p(small).
DISTTRAIN_VECTORIZED Tally sum_binary(std::span<const float> logits, const float* labels,
                                      const float* small, const float* soft, float* gradient,
                                      float weight) {
  double loss = 0;
  int correct = 0;
  int count = 0;
#pragma omp simd reduction(+ : loss, correct, count)
  for (size_t row = 0; row < logits.size(); ++row) {
    const float logit = logits[row];
    const float label = labels[row];
    const bool counts = !std::isnan(label);
    const float term = soft[row] + (logit > 0 ? logit : 0) - logit * label;
    const float numerator = small[row];
    const float slope = weight * ((logit > 0 ? 1 : numerator) / (1 + numerator) - label);
    loss += counts ? term : 0;
    correct += (logit > 0 ? 1.F : 0.F) == label ? 1 : 0;
    count += counts ? 1 : 0;
    gradient[row] = counts ? slope : 0;
  }
  return {loss, correct, count};
}

Tally binary_cross_entropy(std::span<const float> logits, std::span<const float> labels,
                           std::span<float> gradient, float weight) {
  std::vector<float> scratch(logits.size());
  std::ranges::transform(logits, scratch.begin(), [](float logit) { return -std::abs(logit); });
  const at::Tensor small = at::exp(view_of(scratch.data(), {std::ssize(scratch)}));
  const at::Tensor soft = at::log1p(small);
  return sum_binary(logits, labels.data(), data_of(small), data_of(soft),
                    gradient.empty() ? scratch.data() : gradient.data(), weight);
}

DISTTRAIN_VECTORIZED Tally sum_multiclass(const float* log_chances, const float* chances,
                                          std::span<const float> labels, int64_t classes,
                                          float* gradient, float weight) {
  Tally tally;
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    const int64_t start = row * classes;
    if (std::isnan(labels[row])) {
      if (gradient != nullptr) std::fill_n(gradient + start, classes, 0);
      continue;
    }
    const int64_t truth = start + static_cast<int64_t>(labels[row]);
    const float own = log_chances[truth];
    int rivals = 0;  // the first of equal classes is the prediction
    for (int64_t i = start; i < truth; ++i) rivals += log_chances[i] >= own ? 1 : 0;
    for (int64_t i = truth; i < start + classes; ++i) rivals += log_chances[i] <= own ? 0 : 1;
    tally += {.loss = -own, .correct = rivals == 0 ? 1 : 0, .count = 1};
    if (gradient == nullptr) continue;
    for (int64_t i = start; i < start + classes; ++i) gradient[i] = weight * chances[i];
    gradient[truth] -= weight;
  }
  return tally;
}

Tally cross_entropy(std::span<const float> logits, std::span<const float> labels, int64_t classes,
                    std::span<float> gradient, float weight) {
  const at::Tensor log_chances =
      at::_log_softmax(view_of(logits.data(), {std::ssize(labels), classes}), 1, false);
  const at::Tensor chances = gradient.empty() ? log_chances : at::exp(log_chances);
  return sum_multiclass(data_of(log_chances), data_of(chances), labels, classes,
                        gradient.empty() ? nullptr : gradient.data(), weight);
}

}  // namespace

Tally compute_loss(const Signature& signature, std::span<const float> outputs,
                   std::span<const float> labels, std::span<float> gradient, float weight) {
  if (labels.empty()) return {};
  const WithoutAutograd plain;
  if (signature.task == Task::regression) return squared_error(outputs, labels, gradient, weight);
  if (signature.task == Task::multiclass) {
    return cross_entropy(outputs, labels, signature.outputs, gradient, weight);
  }
  return binary_cross_entropy(outputs, labels, gradient, weight);
}

}  // namespace disttrain
