#pragma once

#include "gpu/device_array.h"
#include "gpu/kernels/filters.h"
#include "ops/executor.h"

namespace at {
class Tensor;
}

namespace disttrain::gpu {

// A model's convolution weights, of which each pass needs a copy in its own layout and type.
class Filters {
 public:
  Filters() = default;
  Filters(const Device& device, const Graph& graph, std::span<const ParameterView> views);

  // By parameter; undefined for the others.
  std::vector<at::Tensor> repack(const Device& device, const Graph& graph, Format format) const;

 private:
  std::vector<std::pair<int, int64_t>> offsets_;  // of each parameter in the copy
  DeviceArray<FilterChunk> chunks_;
};

}  // namespace disttrain::gpu
