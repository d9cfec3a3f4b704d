#ifndef DISTTRAIN_CUDA

#include "core/error.h"
#include "gpu/device.h"
#include "gpu/gpus.h"

namespace disttrain::gpu {

Gpus find_gpus() {
  return {.name =
              "this disttrain was built without CUDA. In its checkout, `DISTTRAIN_PRESET=cuda "
              "scripts/run` builds and runs one with it"};
}

std::unique_ptr<Device> open_cuda(Group& /*workers*/) {
  throw InputError("device: {}", find_gpus().name);
}

}  // namespace disttrain::gpu

#endif
