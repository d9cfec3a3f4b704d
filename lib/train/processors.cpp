#include "train/processors.h"

#include "engine/cpu_processor.h"
#include "gpu/processor.h"

namespace disttrain {

std::unique_ptr<Processor> make_processor(const Settings& settings, Engine& engine,
                                          Precision precision) {
  if (!settings.uses_gpus()) return make_cpu_processor(engine, precision);
  return gpu::make_processor(engine,
                             settings.device == Settings::Device::cuda
                                 ? gpu::open_cuda(engine.workers())
                                 : gpu::open_simulated(),
                             precision);
}

LoneWorker::LoneWorker(const Settings& settings, const Graph& graph, const RowSource& weights)
    : plan{.placements = std::vector<Placement>(graph.parameters.size())},
      engine(graph, plan, {Rule::sgd, Random(0), true, weights}, groups),  // no state to load
      processor(make_processor(settings, engine, Precision::fp32)) {}

}  // namespace disttrain
