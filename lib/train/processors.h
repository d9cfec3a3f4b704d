#pragma once

#include "engine/engine.h"
#include "train/settings.h"

namespace disttrain {

// Collective. On the config's device.
std::unique_ptr<Processor> make_processor(const Settings& settings, Engine& engine,
                                          Precision precision);

// A model that is scored in this process alone.
struct LoneWorker {
  LoneWorker(const Settings& settings, const Graph& graph, const RowSource& weights);

  Plan plan;
  Groups groups;
  Engine engine;
  std::unique_ptr<Processor> processor;
};

}  // namespace disttrain
