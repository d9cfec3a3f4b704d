// Operations without dense parameters.

#include <ATen/ops/cat.h>

#include "gpu/kernels/pooling.h"
#include "gpu/operations.h"
#include "ops/aggregate.h"
#include "ops/fold.h"

namespace disttrain::gpu {
namespace {

// The rows of all workers, in rank order.
at::Tensor gather_nodes(const Call& call, const at::Tensor& own, int64_t node_count) {
  Link& link = call.network.link();
  if (link.workers.size() == 1) return own;
  const at::Tensor all = tensor_like(own, {node_count, own.size(1)});
  const int64_t own_size = own.numel();
  std::span<float> rest(data_of(all), all.numel());
  std::vector<Link::Part> parts;
  for (MessageReader& message : link.workers.allgather(Message().add_value(own_size))) {
    const auto size = message.value<int64_t>();
    TORCH_CHECK(size <= std::ssize(rest), "the workers disagree on the graph");
    parts.push_back({std::as_writable_bytes(rest.first(size)), static_cast<int>(parts.size())});
    rest = rest.subspan(size);
  }
  const std::span<std::byte> place = parts[link.workers.rank()].bytes;
  call.device().copy(place.data(), data_of(own), place.size());
  link.spread(parts);
  return all;
}

}  // namespace

at::Tensor run(const op::Feed& operation, const Call& call) {
  const Pass::Input& input = call.pass.inputs[operation.input];
  const Shape& shape = call.node.shape;
  const int64_t rows = std::ssize(call.pass.samples);
  if (shape.size() == 1) return view_on(call.device(), input.values.data(), {rows, shape[0]});
  if (input.pictures.means == nullptr) {
    return as_type(view_on(call.device(), input.values.data(), {rows, shape[1], shape[2], shape[0]})
                       .permute({0, 3, 1, 2}),
                   call.half_type());
  }
  at::Tensor images = at::empty({rows, shape[0], shape[1], shape[2]},
                                options_for(call.device(), call.half_type()), layout_for(4));
  render(call.device(), input.pictures, shape, format_of(images), address_of(images));
  return images;
}

at::Tensor run(const op::Concat& /*operation*/, const Call& call) {
  return at::cat(at::TensorList(call.operands.data(), call.operands.size()), 1);
}

Fused run(const op::Pool& operation, const Call& call) {
  const at::Tensor& x = call.operands[0];
  const Shape& shape = call.node.shape;
  const at::Tensor output = tensor_like(x, {x.size(0), shape[0], shape[1], shape[2]});
  const DeviceArray<Choice> choices = operation.takes_max && call.training
                                          ? DeviceArray<Choice>(call.device(), output.numel())
                                          : DeviceArray<Choice>();
  const auto side = [](const at::Tensor& images, int axis) {
    return static_cast<int>(images.size(axis));
  };
  const Windows windows{operation,       x.size(0),       shape[0],     side(x, 2),    side(x, 3),
                        side(output, 2), side(output, 3), format_of(x), choices.data()};
  pool(call.device(), windows, address_of(x), address_of(output));
  return {output, [=, sizes = x.sizes().vec(), owner = choices](const at::Tensor& gradient) {
            const at::Tensor x_gradient = tensor_like(gradient, sizes);
            undo_pool(call.device(), windows, address_of(gradient), address_of(x_gradient));
            return Tensors{x_gradient};
          }};
}

// These two are where images become vectors, which are fp32.
at::Tensor run(const op::Flatten& operation, const Call& call) {
  return as_type(disttrain::run(operation, call), at::kFloat);
}

at::Tensor run(const op::AdaptivePool& operation, const Call& call) {
  const at::Tensor pooled = disttrain::run(operation, call);
  return pooled.dim() == 2 ? as_type(pooled, at::kFloat) : pooled;
}

at::Tensor run(const op::Targets& /*operation*/, const Call& call) {
  return call.operands[0].narrow(0, 0, call.pass.hops[call.hop()].targets.size());
}

Fused run(const op::Embedding& operation, const Call& call) {
  const std::span<const Field> fields = call.pass.fields[call.index()];
  const int64_t rows = std::ssize(call.pass.samples);
  const int64_t width = operation.columns.size();
  const at::Tensor output =
      at::empty({rows, call.node.shape[0]}, options_for(call.device(), at::kFloat));
  look_up(call.device(), fields, rows, width, data_of(output));
  return {output, [=](const at::Tensor& gradient) {
            add_row_gradients(call.device(), fields, call.step.most, width, data_of(gradient));
            return Tensors{};
          }};
}

Fused run(const op::Dropout& operation, const Call& call) {
  if (!call.training) return {call.operands[0], {}};
  const auto drop = [=](const at::Tensor& x) {
    const at::Tensor out = tensor_like(x);
    dropout(
        call.device(),
        {call.pass.samples.data(), &call.step.orders->dropout, operation.stream, operation.rate},
        x.size(0), element_count(call.node.shape), format_of(x), address_of(x), address_of(out));
    return Tensors{out};
  };
  return {drop(call.operands[0])[0], drop};
}

Fused run(const op::Fold& operation, const Call& call) {
  return fold(operation, call, std::bind_front(fold_fields, std::cref(call.device())),
              std::bind_front(unfold_fields, std::cref(call.device())));
}

Fused run(const op::Aggregate& operation, const Call& call) {
  const Hop& hop = call.pass.hops[call.hop()];
  return aggregate(operation, call, hop,
                   [call, &hop](const at::Tensor& own, const Adjacency& edges, Range nodes,
                                EdgeWeights weights) {
                     const at::Tensor all = call.graph.signature.is_whole_graph()
                                                ? gather_nodes(call, own, hop.sources())
                                                : own;
                     at::Tensor out = tensor_like(own, {nodes.size(), own.size(1)});
                     neighbour_sum(call.device(), edges, weights, nodes, data_of(all), own.size(1),
                                   data_of(out));
                     return out;
                   });
}

}  // namespace disttrain::gpu
