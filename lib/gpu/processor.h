#pragma once

#include "engine/engine.h"
#include "gpu/device.h"

namespace disttrain::gpu {

// Collective. Under a resident plan it has a queue; under any other the device only computes, and
// weights and gradients cross to and from the engine at each step.
std::unique_ptr<Processor> make_processor(Engine& engine, std::unique_ptr<Device> device,
                                          Precision precision);

}  // namespace disttrain::gpu
