#include "gpu/runner.h"

#include "core/text.h"

namespace disttrain::gpu {
namespace {

std::string advice_for(const Graph& graph, std::span<const Batch> passes, const StepTerms& terms) {
  if (graph.signature.is_whole_graph())
    return "on the whole graph. Use more GPUs, or sample neighbours with dataset.fanouts";
  return fmt::format(
      "with batch_size {}, of which this worker computes {} at once. Raise accumulation_steps "
      "from {} to compute the same batch in more passes, or lower batch_size",
      with_commas(terms.batch_size), counted(std::ssize(passes[0].labels), "sample"),
      passes.size());
}

}  // namespace

void Runner::run(std::span<const Batch> passes, const StepTerms& terms,
                 const std::function<Work(Inbox&)>& post) {
  network_.device.enter(network_.precision);
  explain_exhaustion(
      [&] {
        Work step;
        inbox.send([&] { step = post(inbox); });
        replayer.run(inbox.shape(), step);
      },
      [&] { return advice_for(graph_, passes, terms); });
}

}  // namespace disttrain::gpu
