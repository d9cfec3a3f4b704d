// Operations without parameters.

#include <ATen/ops/add.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/relu.h>

#include "core/row_copy.h"
#include "ops/kernels/dropout.h"
#include "ops/kernels/neighbour_sum.h"
#include "ops/operations.h"

namespace disttrain {
namespace {

// The rows of all workers, in rank order.
at::Tensor gather_nodes(const at::Tensor& own, int64_t node_count, Group& workers) {
  if (workers.size() == 1) return own;
  const std::span<const float> own_values(data_of(own), own.numel());
  std::vector<Message> outgoing(workers.size(), Message().add(own_values));
  outgoing[workers.rank()].clear();
  std::vector<MessageReader> incoming = workers.exchange(outgoing);
  at::Tensor all = make_tensor({node_count, own.size(1)});
  std::span<float> rest(data_of(all), all.numel());
  for (int rank = 0; rank < workers.size(); ++rank) {
    const auto values = rank == workers.rank() ? own_values : incoming[rank].array<float>();
    TORCH_CHECK(values.size() <= rest.size(), "the workers disagree on the graph");
    std::ranges::copy(values, rest.begin());
    rest = rest.subspan(values.size());
  }
  return all;
}

}  // namespace

at::Tensor run(const op::Feed& operation, const Call& call) {
  const float* values = call.pass.batch.inputs[operation.input].values.data();
  const Shape& shape = call.node.shape;
  const int64_t rows = call.pass.batch.rows();
  if (shape.size() == 1) return view_of(values, {rows, shape[0]});
  return view_of(values, {rows, shape[1], shape[2], shape[0]}).permute({0, 3, 1, 2});
}

at::Tensor run(const op::Relu& /*operation*/, const Call& call) {
  return at::relu(call.operands[0]);
}

at::Tensor run(const op::Add& /*operation*/, const Call& call) {
  return at::add(call.operands[0], call.operands[1]);
}

at::Tensor run(const op::Multiply& /*operation*/, const Call& call) {
  return at::mul(call.operands[0], call.operands[1]);
}

at::Tensor run(const op::Flatten& /*operation*/, const Call& call) {
  return call.operands[0].flatten(1);
}

at::Tensor run(const op::GlobalAveragePool& /*operation*/, const Call& call) {
  return call.operands[0].mean({2, 3});
}

Fused run(const op::Concat& /*operation*/, const Call& call) {
  const int64_t rows = call.pass.batch.rows();
  const int64_t total = call.node.shape[0];
  const at::Tensor output = make_tensor({rows, total});
  std::vector<Range> columns;
  for (const at::Tensor& part : call.operands) {
    const int64_t begin = columns.empty() ? 0 : columns.back().end;
    const int64_t width = part.size(1);
    columns.push_back({begin, begin + width});
    copy_rows({data_of(part), width}, {data_of(output) + begin, total}, rows, width);
  }
  return {output, [=](const at::Tensor& gradient) {
            Tensors parts;
            for (const Range range : columns) {
              const int64_t width = range.size();
              parts.push_back(make_tensor({rows, width}));
              copy_rows({data_of(gradient) + range.begin, total}, {data_of(parts.back()), width},
                        rows, width);
            }
            return parts;
          }};
}

Fused run(const op::Dropout& operation, const Call& call) {
  if (!call.pass.training) return {call.operands[0], {}};
  const auto drop = [operation, &pass = call.pass,
                     width = element_count(call.node.shape)](const at::Tensor& x) {
    const at::Tensor out = make_tensor(x.sizes());
    kernels::dropout(data_of(x), pass.batch.samples, width, operation.rate,
                     pass.random["dropout"][operation.stream], data_of(out));
    return Tensors{out};
  };
  return {drop(call.operands[0])[0], drop};
}

// The matrix is symmetric, so backward is the same product.
Fused run(const op::Aggregate& /*operation*/, const Call& call) {
  const auto spread = [&batch = call.pass.batch, &workers = call.workers](const at::Tensor& own) {
    const at::Tensor all = gather_nodes(own, std::ssize(batch.edges.offsets) - 1, workers);
    const at::Tensor out = make_tensor(own.sizes());
    kernels::neighbour_sum(batch.edges, batch.nodes, data_of(all), own.size(1), data_of(out));
    return Tensors{out};
  };
  return {spread(call.operands[0])[0], spread};
}

}  // namespace disttrain
