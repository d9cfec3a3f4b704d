#pragma once

#include <algorithm>
#include <cmath>

#include "core/portable.h"

// Batch norm's arithmetic for one channel.
namespace disttrain::kernels {

struct Moments {
  double mean;
  double variance;
};

// From the sums over a batch of `count` values. It moves the running statistics towards them.
DISTTRAIN_PORTABLE inline Moments observe(double sum, double squares, double count,
                                          float& running_mean, float& running_var) {
  constexpr double momentum = 0.1;  // PyTorch's default
  const double mean = sum / std::max(count, 1.0);
  const double variance = std::max(squares / std::max(count, 1.0) - mean * mean, 0.0);
  if (count >= 2) {  // one value says nothing of the spread
    const double unbiased = variance * count / (count - 1);
    running_mean = static_cast<float>((1 - momentum) * running_mean + momentum * mean);
    running_var = static_cast<float>((1 - momentum) * running_var + momentum * unbiased);
  }
  return {mean, variance};
}

// One array a term, in a block of `planes` floats a channel. Forward is x * scale + shift, and
// backward is gradient * scale + (x - mean) * centred_scale + offset.
struct NormTerms {
  static constexpr int64_t planes = 6;

  NormTerms(float* block, int64_t channels)
      : mean(block),
        inverse_deviation(block + channels),
        scale(block + 2 * channels),
        shift(block + 3 * channels),
        centred_scale(block + 4 * channels),
        offset(block + 5 * channels) {}

  // This leaves backward as for fixed statistics.
  DISTTRAIN_PORTABLE void set_forward(int64_t c, Moments moments, double eps, float weight,
                                      float bias) const {
    mean[c] = static_cast<float>(moments.mean);
    inverse_deviation[c] = static_cast<float>(1 / std::sqrt(moments.variance + eps));
    scale[c] = inverse_deviation[c] * weight;
    shift[c] = bias - mean[c] * scale[c];
    centred_scale[c] = offset[c] = 0;
  }

  // From the global batch's gradients of the bias and of the weight.
  DISTTRAIN_PORTABLE void set_backward(int64_t c, double of_bias, double of_weight,
                                       double count) const {
    const double factor = -scale[c] / std::max(count, 1.0);
    offset[c] = static_cast<float>(factor * of_bias);
    centred_scale[c] = static_cast<float>(factor * of_weight * inverse_deviation[c]);
  }

  float* mean;
  float* inverse_deviation;
  float* scale;
  float* shift;
  float* centred_scale;
  float* offset;
};

}  // namespace disttrain::kernels
