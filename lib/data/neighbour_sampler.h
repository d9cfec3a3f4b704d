#pragma once

#include "core/random.h"
#include "data/batch.h"

namespace disttrain {

// Appends the weights of a node that hears `heard` of its `degree` neighbours.
void weigh_target(int64_t degree, int64_t heard, HopStorage& weights);

// Adds sampled neighbours to `batch.samples`, which are distinct nodes, and sets `batch.hops`. A
// node's neighbours depend on `random`, the hop and the node alone, not on the rest of the batch.
void sample_neighbours(const Adjacency& graph, std::span<const int64_t> fanouts, Random random,
                       Batch& batch);

}  // namespace disttrain
