#include "ops/loss.h"

#include <ATen/ops/_log_softmax.h>
#include <ATen/ops/exp.h>
#include <ATen/ops/log1p.h>

#include <algorithm>
#include <cmath>

#include "core/simd.h"
#include "ops/kernels/row_loss.h"
#include "ops/tensors.h"

// Exponentials and logarithms go through LibTorch, whose kernels are vectorised.
namespace disttrain {
namespace {

Tally squared_error(std::span<const float> outputs, std::span<const float> labels,
                    const LossGradient& wanted) {
  Tally tally;
  for (size_t row = 0; row < labels.size(); ++row) {
    const bool counts = !std::isnan(labels[row]);
    const float error = counts ? outputs[row] - labels[row] : 0;
    tally += {.loss = double{error} * error * wanted.row_weights[row], .count = counts ? 1 : 0};
    if (!wanted.into.empty()) wanted.into[row] = 2 * wanted.scale * wanted.row_weights[row] * error;
  }
  return tally;
}

DISTTRAIN_VECTORIZED Tally sum_binary(std::span<const float> logits, const float* labels,
                                      const float* small, const float* soft, LossGradient wanted) {
  const float* weights = wanted.row_weights.data();
  float* gradient = wanted.into.data();
  double loss = 0;
  int correct = 0;
  int count = 0;
#pragma omp simd reduction(+ : loss, correct, count)
  for (size_t row = 0; row < logits.size(); ++row) {
    const bool counts = !std::isnan(labels[row]);
    const kernels::RowLoss own =
        kernels::binary_loss(logits[row], small[row], soft[row], labels[row], wanted.smoothing);
    const float term = weights[row] * own.loss;
    const float slope = wanted.scale * weights[row] * own.slope;
    loss += counts ? term : 0;
    correct += own.is_correct ? 1 : 0;
    count += counts ? 1 : 0;
    gradient[row] = counts ? slope : 0;
  }
  return {loss, correct, count};
}

Tally binary_cross_entropy(std::span<const float> logits, std::span<const float> labels,
                           LossGradient wanted) {
  std::vector<float> scratch(logits.size());
  std::ranges::transform(logits, scratch.begin(), [](float logit) { return -std::abs(logit); });
  const at::Tensor small = at::exp(view_of(scratch.data(), {std::ssize(scratch)}));
  const at::Tensor soft = at::log1p(small);
  if (wanted.into.empty()) wanted.into = scratch;
  return sum_binary(logits, labels.data(), data_of(small), data_of(soft), wanted);
}

DISTTRAIN_VECTORIZED Tally sum_multiclass(const float* log_chances, const float* chances,
                                          std::span<const float> labels, int64_t classes,
                                          LossGradient wanted) {
  float* gradient = wanted.into.data();
  Tally tally;
  for (int64_t row = 0; row < std::ssize(labels); ++row) {
    const int64_t start = row * classes;
    if (std::isnan(labels[row])) {
      if (gradient != nullptr) std::fill_n(gradient + start, classes, 0);
      continue;
    }
    const kernels::ClassTarget target{classes, static_cast<int64_t>(labels[row]), wanted.smoothing};
    const kernels::RowLoss own = kernels::class_loss(log_chances + start, target);
    tally +=
        {.loss = wanted.row_weights[row] * own.loss, .correct = own.is_correct ? 1 : 0, .count = 1};
    if (gradient == nullptr) continue;
    const float scale = wanted.scale * wanted.row_weights[row];
    for (int64_t i = 0; i < classes; ++i)
      gradient[start + i] = scale * kernels::class_slope(chances[start + i], i, target);
  }
  return tally;
}

Tally cross_entropy(std::span<const float> logits, std::span<const float> labels, int64_t classes,
                    const LossGradient& wanted) {
  const at::Tensor log_chances =
      at::_log_softmax(view_of(logits.data(), {std::ssize(labels), classes}), 1, false);
  const at::Tensor chances = wanted.into.empty() ? log_chances : at::exp(log_chances);
  return sum_multiclass(data_of(log_chances), data_of(chances), labels, classes, wanted);
}

}  // namespace

Tally compute_loss(const Signature& signature, std::span<const float> outputs,
                   std::span<const float> labels, LossGradient wanted) {
  if (labels.empty()) return {};
  const std::vector<float> ones(wanted.row_weights.empty() ? labels.size() : 0, 1);
  if (!ones.empty()) wanted.row_weights = ones;
  const WithoutAutograd plain;
  if (signature.task == Task::regression) return squared_error(outputs, labels, wanted);
  if (signature.task == Task::multiclass)
    return cross_entropy(outputs, labels, signature.outputs, wanted);
  return binary_cross_entropy(outputs, labels, wanted);
}

}  // namespace disttrain
