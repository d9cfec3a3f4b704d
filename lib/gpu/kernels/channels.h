#pragma once

#include "gpu/device.h"
#include "gpu/kernels/format.h"
#include "ops/kernels/channels.h"
#include "ops/kernels/norm_terms.h"

// Biases and batch norm on a {rows, channels} matrix. A null pointer leaves its term out.
namespace disttrain::gpu {

struct Layout {
  kernels::Extent extent;
  Format format;  // of every `void*` below
};

struct Affine {
  const float* scale = nullptr;
  const float* shift = nullptr;
  const void* residual = nullptr;
  bool relu = false;
};

// out = relu(x * scale + shift + residual). `out` may be `x`.
void affine(const Device& device, Layout layout, const void* x, Affine terms, void* out);

// The sum of each channel.
void sum_rows(const Device& device, Layout layout, const void* x, float* sums);

// A gradient on its way back through a ReLU, which is told by its output or else by a gate on x.
struct Backflow {
  const void* gradient;
  const void* other;  // a second gradient, which is added first
  const void* relu_output;
  void* masked;  // with either of those two: receives the gradient from before the ReLU
  const void* x;
  kernels::Gate gate;
};

// Adds up some of a device's doubles over the workers. It is empty for a worker alone.
using SumAcross = std::function<void(std::span<double>)>;

struct Norm {
  const float* weight;
  const float* bias;
  float* running_mean;
  float* running_var;
  float* weight_gradient;
  float* bias_gradient;
  double eps;
  bool observes;  // the batch; or else it uses the running statistics
  kernels::NormTerms terms;
};

// Sets the norm's forward terms.
void prepare_norm(const Device& device, Layout layout, const void* x, Norm norm,
                  const SumAcross& across);

// The parameters' gradients are this worker's own.
void undo_norm(const Device& device, Layout layout, Backflow flow, Norm norm,
               const SumAcross& across, void* x_gradient);

}  // namespace disttrain::gpu
