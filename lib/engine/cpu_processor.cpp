#include "engine/cpu_processor.h"

#include <optional>

namespace disttrain {
namespace {

class CpuProcessor : public Processor {
 public:
  CpuProcessor(Engine& engine, Precision precision)
      : engine_(engine),
        in_bf16_(precision == Precision::bf16),
        executor_(engine.graph(), engine.workers(),
                  engine.plan().traffic.local_batch_norm ? alone_ : engine.workers()) {}

  StepOutcome compute_gradients(std::span<const Batch> passes, const StepTerms& terms) override {
    Timeline* timeline = engine_.workers().timeline;
    Tally tally;
    for (int index = 0; index < std::ssize(passes); ++index) {
      Pass pass{.batch = passes[index],
                .parameters = engine_.replica().begin_pass(index),
                .training = true,
                .random = terms.random,
                .in_bf16 = in_bf16_};
      if (passes.size() == 1)
        pass.on_gradient = [this](int parameter) { engine_.on_gradient(parameter); };
      std::optional<Timeline::Span> span(std::in_place, timeline, "forward");
      const std::span<const float> outputs = executor_.forward(pass);
      output_gradient_.resize(outputs.size());
      tally += compute_loss(
          engine_.graph().signature, outputs, pass.batch.labels,
          {output_gradient_, terms.gradient_scale(), pass.batch.weights, terms.smoothing});
      span.emplace(timeline, "backward");
      executor_.backward(output_gradient_);
      engine_.replica().end_pass(index);
    }
    return {tally};
  }

  std::span<const float> score(const Batch& batch) override {
    return executor_.forward({batch, engine_.replica().begin_pass(0)});
  }

  int64_t rows_at_once() const override { return rows_in_cache(engine_.graph()); }

 private:
  Engine& engine_;
  bool in_bf16_;
  Group alone_;
  Executor executor_;
  std::vector<float> output_gradient_;
};

}  // namespace

std::unique_ptr<Processor> make_cpu_processor(Engine& engine, Precision precision) {
  return std::make_unique<CpuProcessor>(engine, precision);
}

int64_t rows_in_cache(const Graph& graph) {
  constexpr int64_t floats_in_cache = 1 << 17;
  const int64_t widest = graph.widest_value();
  return std::max<int64_t>(floats_in_cache / widest, widest > floats_in_cache ? 8 : 32);
}

}  // namespace disttrain
