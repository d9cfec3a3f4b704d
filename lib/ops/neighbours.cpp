// Operations over a graph's edges.
#include "ops/aggregate.h"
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

Fused run(const op::Aggregate& operation, const Call& call) {
  const Hop& hop = call.pass.batch.hops[call.hop()];
  const bool whole = call.graph.signature.is_whole_graph();
  const auto spread = [&hop, whole, &workers = call.workers](const at::Tensor& own,
                                                             const Adjacency& edges, Range nodes,
                                                             EdgeWeights weights) {
    const at::Tensor all = whole ? gather_nodes(own, hop.sources(), workers) : own;
    at::Tensor out = make_tensor({nodes.size(), own.size(1)});
    kernels::neighbour_sum(edges, weights, nodes, data_of(all), own.size(1), data_of(out));
    return out;
  };
  return aggregate(operation, call, hop, spread);
}

at::Tensor run(const op::Targets& /*operation*/, const Call& call) {
  return call.operands[0].narrow(0, 0, call.pass.batch.hops[call.hop()].targets.size());
}

}  // namespace disttrain
