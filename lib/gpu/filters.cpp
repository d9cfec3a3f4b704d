#include "gpu/filters.h"

#include "gpu/tensors.h"

namespace disttrain::gpu {

Filters::Filters(const Device& device, const Graph& graph, std::span<const ParameterView> views) {
  std::vector<FilterChunk> chunks;
  for (const Node& node : graph.nodes) {
    const auto* conv = std::get_if<op::Conv>(&node.operation);
    if (conv == nullptr) continue;
    const Shape& shape = graph.parameters[conv->weight].shape;
    const std::span<const float> weights = views[conv->weight].weights;
    offsets_.emplace_back(conv->weight, std::ssize(chunks) * FilterChunk::size);
    for (int64_t begin = 0; begin < std::ssize(weights); begin += FilterChunk::size)
      chunks.push_back({weights.data(), shape[0], shape[1], shape[2] * shape[3], begin});
  }
  if (!chunks.empty()) chunks_ = upload<FilterChunk>(device, chunks);
}

std::vector<at::Tensor> Filters::repack(const Device& device, const Graph& graph,
                                        Format format) const {
  if (offsets_.empty()) return {};
  const at::Tensor all = at::empty({std::ssize(chunks_.span()) * FilterChunk::size},
                                   options_for(device, type_of(format)));
  repack_filters(device, chunks_.span(), format, address_of(all));
  std::vector<at::Tensor> filters(graph.parameters.size());
  for (const auto& [parameter, offset] : offsets_) {
    const Shape& shape = graph.parameters[parameter].shape;
    filters[parameter] = all.narrow(0, offset, element_count(shape))
                             .view({shape[0], shape[2], shape[3], shape[1]})
                             .permute({0, 3, 1, 2});
  }
  return filters;
}

}  // namespace disttrain::gpu
