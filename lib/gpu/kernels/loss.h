#pragma once

#include "gpu/device.h"
#include "gpu/kernels/orders.h"

namespace disttrain::gpu {

struct Labelled {
  const float* outputs;  // {rows, signature.outputs}; with several classes, their log-softmax
  std::span<const float> labels;
  std::span<const float> weights;  // none if all are 1
};

// Adds the rows' tally to the step's outcome, and writes the gradient of their scaled loss.
void compute_loss(const Device& device, const Signature& signature, Labelled rows,
                  const Orders* orders, float* gradient);

}  // namespace disttrain::gpu
