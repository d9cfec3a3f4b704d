#include "ops/executor.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <omp.h>
#include <torch/csrc/autograd/custom_function.h>

#include "ops/allocator.h"
#include "ops/operations.h"
#include "ops/product.h"

namespace disttrain {
namespace {

using torch::autograd::AutogradContext;

struct Recorded : torch::CustomClassHolder {
  Recorded(Fused made, size_t operands) : fused(std::move(made)), operand_count(operands) {}

  Fused fused;
  size_t operand_count;
};

// Puts a fused operation on autograd's tape. The anchor is a tensor that requires a gradient, so
// that an operation with parameters is recorded even when its operands are plain data.
struct FusedFunction : torch::autograd::Function<FusedFunction> {
  static at::Tensor forward(AutogradContext* context, at::TensorList /*operands_and_anchor*/,
                            const c10::intrusive_ptr<Recorded>& recorded) {
    context->saved_data["recorded"] = c10::IValue::make_capsule(recorded);
    // Backward may hold the output. An alias goes on the tape, or the two would own each other.
    const WithoutAutograd plain;
    return std::exchange(recorded->fused.output, {}).tensor_data();
  }

  // NOLINTNEXTLINE(performance-unnecessary-value-param): LibTorch sets this signature.
  static Tensors backward(AutogradContext* context, Tensors gradients) {
    const auto capsule = context->saved_data["recorded"].toCapsule();
    auto& recorded = static_cast<Recorded&>(*capsule);
    const WithoutAutograd plain;
    Tensors result = std::exchange(recorded.fused.backward, {})(packed(gradients[0]));
    result.resize(recorded.operand_count + 2);  // the anchor and `recorded` have none
    return result;
  }
};

}  // namespace

struct Executor::State {
  Graph graph;
  Group& workers;
  Group& norm_workers;
  std::vector<size_t> last_reader{};
  std::vector<bool> trains{};  // by node
  at::Tensor constant = make_tensor({0});
  at::Tensor anchor = make_tensor({0}).requires_grad_();
  at::Tensor output{};

  template <class Op>
  at::Tensor evaluate(const Op& operation, const Call& call, Tensors& operands) const {
    if constexpr (std::is_same_v<decltype(run(operation, call)), at::Tensor>) {
      return packed(run(operation, call));
    } else {
      Fused fused = [&] {
        const WithoutAutograd plain;
        return run(operation, call);
      }();

      if (!call.pass.training) return fused.output;
      const size_t count = operands.size();
      operands.push_back(trains[&call.node - graph.nodes.data()] ? anchor : constant);
      return FusedFunction::apply(at::TensorList(operands),
                                  c10::make_intrusive<Recorded>(std::move(fused), count));
    }
  }
};

Executor::Executor(Graph graph, Group& workers, Group& norm_workers)
    : state_(new State{std::move(graph), workers, norm_workers}) {
  const std::vector<Node>& nodes = state_->graph.nodes;
  state_->last_reader.resize(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    for (const int operand : nodes[index].operands) state_->last_reader[operand] = index;
    state_->trains.push_back(state_->graph.trains(nodes[index].operation));
  }
}

Executor::~Executor() = default;

std::span<const float> Executor::forward(const Pass& pass) {
  const Graph& graph = state_->graph;
  const at::AutoGradMode record(pass.training);
  Tensors values(graph.nodes.size());
  Tensors operands;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    operands.clear();
    for (const int operand : node.operands) operands.push_back(values[operand]);
    const Call call{graph, node, pass, state_->workers, state_->norm_workers, operands};
    values[index] = std::visit(
        [&](const auto& operation) { return state_->evaluate(operation, call, operands); },
        node.operation);
    for (const int operand : node.operands) {
      if (state_->last_reader[operand] == index) values[operand].reset();
    }
  }
  state_->output = values.back();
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
