#pragma once

#include <cstdint>

// 3 x 3 convolutions of stride 1 and padding 1 by Winograd's F(4 x 4, 3 x 3), which needs a quarter
// of the multiplications. Images are {count, height, width, channels}, and weights {outputs,
// inputs, 3, 3}. An image's result does not depend on the rest of its batch.
namespace disttrain::kernels {

struct Convolution {
  int64_t images;
  int64_t height;
  int64_t width;
  int64_t inputs;
  int64_t outputs;
};

// Whether it is the faster way here. The number of images has no say, so that all workers agree.
bool suits_winograd(const Convolution& shape);

void convolve(const Convolution& shape, const float* x, const float* weights, float* y);

void input_gradient(const Convolution& shape, const float* y_gradient, const float* weights,
                    float* x_gradient);
void weight_gradient(const Convolution& shape, const float* x, const float* y_gradient,
                     float* gradient);

}  // namespace disttrain::kernels
