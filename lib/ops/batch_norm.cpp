// Batch norm over the global batch, with the addition and ReLU that follow it. LibTorch has no CPU
// kernel that spans ranks.

#include <algorithm>
#include <cmath>

#include "ops/operations.h"

namespace disttrain {
namespace {

constexpr double momentum = 0.1;  // PyTorch's default

struct Statistics {
  double eps;
  std::vector<float> mean{};
  std::vector<float> inverse_deviation{};
  double count = 0;  // values a channel, over all workers; 0 for the running statistics

  void add(double channel_mean, double variance) {
    mean.push_back(static_cast<float>(channel_mean));
    inverse_deviation.push_back(static_cast<float>(1 / std::sqrt(variance + eps)));
  }
};

void move_towards(float& running, double value) {
  running = static_cast<float>((1 - momentum) * running + momentum * value);
}

Statistics statistics_for(const op::BatchNorm& operation, const Call& call) {
  const std::span<float> running_mean = call.view(operation.running_mean).weights;
  const std::span<float> running_var = call.view(operation.running_var).weights;
  const kernels::Extent extent = extent_of(call.operands[0]);
  Statistics found{operation.eps};
  if (!call.pass.training || call.graph.is_frozen(operation)) {
    for (int64_t c = 0; c < extent.channels; ++c) found.add(running_mean[c], running_var[c]);
    return found;
  }
  std::vector<double> sums = kernels::moments(extent, data_of(call.operands[0]));
  sums.push_back(static_cast<double>(extent.rows));
  call.norm_workers.allreduce(sums);
  found.count = std::max(sums.back(), 1.0);
  for (int64_t c = 0; c < extent.channels; ++c) {
    const double mean = sums[c] / found.count;
    const double variance = std::max(sums[extent.channels + c] / found.count - mean * mean, 0.0);
    found.add(mean, variance);
    if (found.count < 2) continue;  // one value says nothing of the spread
    move_towards(running_mean[c], mean);
    move_towards(running_var[c], variance * found.count / (found.count - 1));
  }
  return found;
}

struct NormBackward {
  op::BatchNorm operation;
  Call call;
  Statistics statistics;
  std::vector<float> scale;
  std::vector<float> offset;
  at::Tensor x;
  at::Tensor relu_output;  // only after a residual
  bool has_residual;

  Tensors operator()(const at::Tensor& after) const {
    const kernels::Extent extent = extent_of(x);
    const int64_t channels = extent.channels;
    const bool masks = relu_output.defined();
    const kernels::Gate gate =
        operation.relu && !masks ? kernels::Gate{scale.data(), offset.data()} : kernels::Gate{};
    const at::Tensor gradient = masks ? make_tensor(x.sizes()) : after;
    std::vector<double> sums =
        kernels::gradient_sums(extent, data_of(after),
                               {.relu_output = masks ? data_of(relu_output) : nullptr,
                                .masked = data_of(gradient),
                                .x = data_of(x),
                                .mean = statistics.mean.data(),
                                .gate = gate});
    for (int64_t c = 0; c < channels; ++c) sums[channels + c] *= statistics.inverse_deviation[c];
    // The parameters take this worker's sums, which the engine adds up; the input needs them all.
    call.set_gradient(operation.bias, sums.data());
    call.set_gradient(operation.weight, sums.data() + channels);
    if (statistics.count > 0) call.norm_workers.allreduce(sums);

    std::vector<float> centred_scale(channels);
    std::vector<float> shift(channels);
    for (int64_t c = 0; statistics.count > 0 && c < channels; ++c) {
      const double factor = -scale[c] / statistics.count;
      shift[c] = static_cast<float>(factor * sums[c]);
      centred_scale[c] =
          static_cast<float>(factor * sums[channels + c] * statistics.inverse_deviation[c]);
    }
    const at::Tensor x_gradient = make_tensor(x.sizes());
    kernels::norm_gradient(
        extent, data_of(gradient), data_of(x),
        {statistics.mean.data(), scale.data(), centred_scale.data(), shift.data(), gate},
        data_of(x_gradient));
    return has_residual ? Tensors{x_gradient, gradient} : Tensors{x_gradient};
  }
};

}  // namespace

Fused run(const op::BatchNorm& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const bool has_residual = call.operands.size() > 1;
  Statistics statistics = statistics_for(operation, call);
  std::vector<float> scale = statistics.inverse_deviation;
  std::vector<float> shift(scale.size());
  for (size_t c = 0; c < scale.size(); ++c) {
    scale[c] *= call.view(operation.weight).weights[c];
    shift[c] = call.view(operation.bias).weights[c] - statistics.mean[c] * scale[c];
  }
  const at::Tensor output = make_tensor(x.sizes());
  kernels::affine(extent_of(x), data_of(x),
                  {.scale = scale.data(),
                   .shift = shift.data(),
                   .residual = has_residual ? data_of(call.operands[1]) : nullptr,
                   .relu = operation.relu},
                  data_of(output));
  return {output,
          NormBackward{operation, call, std::move(statistics), std::move(scale), std::move(shift),
                       x, operation.relu && has_residual ? output : at::Tensor(), has_residual}};
}

}  // namespace disttrain
