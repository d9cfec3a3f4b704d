#include "ops/executor.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <omp.h>

#include "ops/allocator.h"
#include "ops/operations.h"
#include "ops/product.h"

namespace disttrain {

struct Executor::State {
  Tape tape;
  Group& workers;
  Group& norm_workers;
  at::Tensor output{};
};

Executor::Executor(Graph graph, Group& workers, Group& norm_workers)
    : state_(new State{Tape(std::move(graph)), workers, norm_workers}) {}

Executor::~Executor() = default;

std::span<const float> Executor::forward(const Pass& pass) {
  state_->output = state_->tape.forward(pass.training, [&](const NodeCall& call) {
    return Call{call, pass, state_->workers, state_->norm_workers};
  });
  return {data_of(state_->output), static_cast<size_t>(state_->output.numel())};
}

void Executor::backward(std::span<const float> output_gradient) {
  const at::Tensor output = std::exchange(state_->output, {});
  output.backward(view_of(output_gradient.data(), output.sizes()));
}

std::function<void()> sample_product(int64_t side) {
  at::set_num_threads(1);
  return [matrix = make_tensor({side, side}).fill_(1), out = make_tensor({side, side})] {
    multiply(matrix, matrix, matrix.numel(), out);
  };
}

bool multiplies_bf16() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

void prepare_to_compute(int threads) {
  // Decaying optimizer state reaches denormals, which cost a hundred cycles each.
  at::Context::setFlushDenormal(true);
  // The libraries divide a product among the threads that they ask for, and must get them all.
  omp_set_dynamic(0);
  at::set_num_threads(std::min(threads, omp_get_thread_limit()));
  reuse_tensor_memory();
}

}  // namespace disttrain
