#pragma once

#include <cstdint>
#include <vector>

// Passes over a {rows, channels} matrix with one coefficient or sum for each channel: the work of
// biases and batch norm. A null pointer leaves its term out.
namespace disttrain::kernels {

struct Extent {
  int64_t rows;
  int64_t channels;
};

struct Affine {
  const float* scale = nullptr;     // per channel
  const float* shift = nullptr;     // per channel; required
  const float* residual = nullptr;  // per element
  bool relu = false;
};

// out = relu(x * scale + shift + residual). `out` may be `x`.
void affine(Extent extent, const float* x, Affine terms, float* out);

// {2, channels}: the sums of x, and of its squares.
std::vector<double> moments(Extent extent, const float* x);

// A ReLU straight after an affine map need not keep its output: x tells where it was open.
struct Gate {
  const float* scale = nullptr;  // per channel; null for no gate
  const float* shift = nullptr;
};

struct GradientTerms {
  const float* relu_output = nullptr;
  float* masked = nullptr;  // with `relu_output`: receives the gradient from before the ReLU
  const float* x = nullptr;
  const float* mean = nullptr;  // with `x`
  Gate gate{};                  // with `x`, in place of `relu_output`
};

// {2, channels}: the sums of the masked gradient g, and of g * (x - mean).
std::vector<double> gradient_sums(Extent extent, const float* gradient, GradientTerms terms);

struct NormGradient {
  const float* mean;
  const float* gradient_scale;
  const float* centred_scale;
  const float* shift;
  Gate gate{};  // that the gradient has yet to pass
};

// out = gradient * gradient_scale + (x - mean) * centred_scale + shift. `out` may be `gradient`.
void norm_gradient(Extent extent, const float* gradient, const float* x, NormGradient terms,
                   float* out);

}  // namespace disttrain::kernels
