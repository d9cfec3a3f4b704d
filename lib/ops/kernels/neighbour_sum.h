#pragma once

#include "data/batch.h"

namespace disttrain::kernels {

// Rows `nodes` of the weighted adjacency matrix times x, which is {all nodes, width}.
void neighbour_sum(const Adjacency& edges, EdgeWeights weights, Range nodes, const float* x,
                   int64_t width, float* out);

}  // namespace disttrain::kernels
