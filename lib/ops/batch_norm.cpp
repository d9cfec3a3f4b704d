// Batch norm over the global batch, with the addition and ReLU that follow it. LibTorch has no CPU
// kernel that spans ranks.

#include "ops/kernels/norm_terms.h"
#include "ops/operations.h"

namespace disttrain {
namespace {

// Returns the count of a channel's values over all workers; 0 with the running statistics.
double set_terms(const op::BatchNorm& operation, const Call& call, kernels::NormTerms terms) {
  const std::span<float> running_mean = call.view(operation.running_mean).weights;
  const std::span<float> running_var = call.view(operation.running_var).weights;
  const kernels::Extent extent = extent_of(call.operands[0]);
  const bool observes = call.pass.training && !call.graph.is_frozen(operation);
  std::vector<double> sums;
  if (observes) {
    sums = kernels::moments(extent, data_of(call.operands[0]));
    sums.push_back(static_cast<double>(extent.rows));
    call.norm_workers.allreduce(sums);
  }
  for (int64_t c = 0; c < extent.channels; ++c) {
    const kernels::Moments moments =
        observes ? kernels::observe(sums[c], sums[extent.channels + c], sums.back(),
                                    running_mean[c], running_var[c])
                 : kernels::Moments{running_mean[c], running_var[c]};
    terms.set_forward(c, moments, operation.eps, call.view(operation.weight).weights[c],
                      call.view(operation.bias).weights[c]);
  }
  return observes ? sums.back() : 0;
}

struct NormBackward {
  op::BatchNorm operation;
  Call call;
  std::vector<float> block;
  double count;
  at::Tensor x;
  at::Tensor relu_output;  // only after a residual
  bool has_residual;

  Tensors operator()(const at::Tensor& after) {
    const kernels::Extent extent = extent_of(x);
    const int64_t channels = extent.channels;
    const kernels::NormTerms terms(block.data(), channels);
    const bool masks = relu_output.defined();
    const kernels::Gate gate =
        operation.relu && !masks ? kernels::Gate{terms.scale, terms.shift} : kernels::Gate{};
    const at::Tensor gradient = masks ? make_tensor(x.sizes()) : after;
    std::vector<double> sums =
        kernels::gradient_sums(extent, data_of(after),
                               {.relu_output = masks ? data_of(relu_output) : nullptr,
                                .masked = data_of(gradient),
                                .x = data_of(x),
                                .mean = terms.mean,
                                .gate = gate});
    for (int64_t c = 0; c < channels; ++c) sums[channels + c] *= terms.inverse_deviation[c];
    // The parameters take this worker's sums, which the engine adds up; the input needs them all.
    call.set_gradient(operation.bias, sums.data());
    call.set_gradient(operation.weight, sums.data() + channels);
    if (count > 0) {
      call.norm_workers.allreduce(sums);
      for (int64_t c = 0; c < channels; ++c)
        terms.set_backward(c, sums[c], sums[channels + c], count);
    }
    const at::Tensor x_gradient = make_tensor(x.sizes());
    kernels::norm_gradient(extent, data_of(gradient), data_of(x),
                           {terms.mean, terms.scale, terms.centred_scale, terms.offset, gate},
                           data_of(x_gradient));
    return has_residual ? Tensors{x_gradient, gradient} : Tensors{x_gradient};
  }
};

}  // namespace

Fused run(const op::BatchNorm& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const bool has_residual = call.operands.size() > 1;
  std::vector<float> block(kernels::NormTerms::planes * x.size(1));
  const kernels::NormTerms terms(block.data(), x.size(1));
  const double count = set_terms(operation, call, terms);
  const at::Tensor output = make_tensor(x.sizes());
  kernels::affine(extent_of(x), data_of(x),
                  {.scale = terms.scale,
                   .shift = terms.shift,
                   .residual = has_residual ? data_of(call.operands[1]) : nullptr,
                   .relu = operation.relu},
                  data_of(output));
  return {output,
          NormBackward{operation, call, std::move(block), count, x,
                       operation.relu && has_residual ? output : at::Tensor(), has_residual}};
}

}  // namespace disttrain
