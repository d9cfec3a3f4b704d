#pragma once

#include <functional>
#include <memory>
#include <span>

#include "comm/group.h"
#include "core/random.h"
#include "data/batch.h"
#include "graph/graph.h"

namespace disttrain {

// Where a pass finds one parameter, and leaves its gradient.
struct ParameterView {
  std::span<float> weights{};        // for a table, the distinct rows that the batch looks up
  std::span<float> gradients{};      // overwritten; but for a table, added to
  std::span<const int64_t> slots{};  // for a table, which of those rows each sample takes
};

struct Pass {
  const Batch& batch;
  std::span<const ParameterView> parameters;
  bool training = false;
  Random random{0};      // the step's: it is the same on every worker
  bool in_bf16 = false;  // large products round their operands and results

  // Called during backward as each dense parameter's gradient is complete.
  std::function<void(int parameter)> on_gradient{};
};

// Runs a graph on LibTorch. All workers of the group run each pass together, empty shares too.
class Executor {
 public:
  // Batch norm takes its statistics over `norm_workers`.
  Executor(Graph graph, Group& workers, Group& norm_workers);
  ~Executor();

  // The outputs, {rows, signature.outputs}. They and `pass` must last until backward has run.
  std::span<const float> forward(const Pass& pass);

  void backward(std::span<const float> output_gradient);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Multiplies two square matrices on one thread each time it is called, to time a core.
std::function<void()> sample_product(int64_t side);

// Whether this processor has instructions for it. Without them bf16 is many times slower than fp32.
bool multiplies_bf16();

// Sets this process up for computing on `threads` threads. Call before any is started.
void prepare_to_compute(int threads);

}  // namespace disttrain
