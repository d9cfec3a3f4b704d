#pragma once

#include "data/batch.h"
#include "ops/tape.h"

namespace disttrain {

// An aggregation, from a device's spread(own rows, edges, nodes wanted, weights). Backward is the
// same sum over the reversed edges.
template <class Spread>
Fused aggregate(const op::Aggregate& operation, const NodeCall& call, const Hop& hop,
                const Spread& spread) {
  const EdgeWeights weights = operation.takes_mean ? hop.mean : hop.symmetric;
  const Range sources =
      call.graph.signature.is_whole_graph() ? hop.targets : Range{0, hop.sources()};
  return {spread(call.operands[0], hop.incoming, hop.targets, weights),
          [=, &hop](const at::Tensor& gradient) {
            return Tensors{spread(gradient, hop.outgoing, sources,
                                  {weights.source, weights.target, weights.self})};
          }};
}

}  // namespace disttrain
