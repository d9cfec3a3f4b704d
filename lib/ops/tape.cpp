#include "ops/tape.h"

#include <torch/csrc/autograd/custom_function.h>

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

Tape::Tape(Graph graph)
    : graph_(std::move(graph)),
      last_reader_(graph_.nodes.size()),
      constant_(make_tensor({0})),
      anchor_(make_tensor({0}).requires_grad_()) {
  for (size_t index = 0; index < graph_.nodes.size(); ++index) {
    for (const int operand : graph_.nodes[index].operands) last_reader_[operand] = index;
    trains_.push_back(graph_.trains(graph_.nodes[index].operation));
  }
}

at::Tensor Tape::record(Fused fused, Tensors& operands, bool trains) const {
  const size_t count = operands.size();
  operands.push_back(trains ? anchor_ : constant_);
  return FusedFunction::apply(at::TensorList(operands),
                              c10::make_intrusive<Recorded>(std::move(fused), count));
}

}  // namespace disttrain
