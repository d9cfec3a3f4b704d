#include "ops/low_rank.h"

#include <ATen/ops/linalg_qr.h>
#include <ATen/ops/mm.h>

#include "ops/tensors.h"

namespace disttrain {
namespace {

// Replaces each tensor by its sum over the workers.
void sum_all(std::vector<at::Tensor>& tensors, Group& workers) {
  std::vector<float> flat;
  for (const at::Tensor& each : tensors)
    flat.insert(flat.end(), data_of(each), data_of(each) + each.numel());
  workers.allreduce(std::span(flat));
  const float* sum = flat.data();
  for (const at::Tensor& each : tensors) {
    std::copy_n(sum, each.numel(), data_of(each));
    sum += each.numel();
  }
}

}  // namespace

void sum_low_rank(std::span<const LowRankMatrix> matrices, int64_t rank, Group& workers) {
  const WithoutAutograd plain;
  const auto matrix = [](std::span<float> values, int64_t rows) {
    return view_of(values.data(), {rows, std::ssize(values) / rows});
  };
  std::vector<at::Tensor> wanted;
  std::vector<at::Tensor> left;
  std::vector<at::Tensor> right;
  for (const LowRankMatrix& each : matrices) {
    wanted.push_back(matrix(each.residual, each.rows).add_(matrix(each.gradient, each.rows)));
    right.push_back(matrix(each.factor, std::ssize(each.factor) / rank));
    left.push_back(at::mm(wanted.back(), right.back()));
  }
  sum_all(left, workers);
  for (size_t i = 0; i < matrices.size(); ++i) {
    left[i] = std::get<0>(at::linalg_qr(left[i]));
    at::mm_out(right[i], wanted[i].t(), left[i]);
    wanted[i].addmm_(left[i], right[i].t(), 1, -1);  // what is left is the residual
  }
  sum_all(right, workers);
  for (size_t i = 0; i < matrices.size(); ++i) {
    at::Tensor sum = matrix(matrices[i].gradient, matrices[i].rows);
    at::mm_out(sum, left[i], right[i].t());
  }
}

}  // namespace disttrain
