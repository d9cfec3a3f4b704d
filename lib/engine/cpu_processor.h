#pragma once

#include "engine/engine.h"
#include "engine/processor.h"

namespace disttrain {

std::unique_ptr<Processor> make_cpu_processor(Engine& engine, Precision precision);

// How many rows to compute at once, so that the widest activation stays in cache.
int64_t rows_in_cache(const Graph& graph);

}  // namespace disttrain
