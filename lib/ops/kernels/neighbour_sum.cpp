#include "ops/kernels/neighbour_sum.h"

#include <algorithm>
#include <array>

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain::kernels {
namespace {

// Sums as many columns from `at` on as fit in blocks of `size`, each held in registers.
template <int64_t size>
void sum_blocks(const Adjacency& edges, const EdgeWeights& weights, int64_t node, const float* x,
                int64_t width, int64_t& at, float* out) {
  const Range own{edges.offsets[node], edges.offsets[node + 1]};
  const float target = weights.target.empty() ? 1 : weights.target[node];
  for (; at + size <= width; at += size) {
    std::array<float, size> sum{};
    for (int64_t edge = own.begin; edge < own.end; ++edge) {
      const float* row = x + edges.neighbours[edge] * width + at;
      const float weight = weights.source.empty() ? 1 : weights.source[edges.neighbours[edge]];
#pragma omp simd
      for (int64_t i = 0; i < size; ++i) sum[i] += weight * row[i];
    }
    for (int64_t i = 0; i < size; ++i) sum[i] *= target;
    if (node < std::ssize(weights.self)) {
      const float* row = x + node * width + at;
      const float self = weights.self[node];
#pragma omp simd
      for (int64_t i = 0; i < size; ++i) sum[i] += self * row[i];
    }
    std::ranges::copy(sum, out + at);
  }
}

DISTTRAIN_VECTORIZED void sum_rows(Adjacency edges, EdgeWeights weights, Range nodes,
                                   const float* x, int64_t width, float* out) {
  constexpr int64_t ahead = 12;
  const int64_t last = std::ssize(edges.neighbours) - 1;
  for (int64_t node = nodes.begin; node < nodes.end; ++node, out += width) {
    const Range own{edges.offsets[node], edges.offsets[node + 1]};
    for (int64_t edge = own.begin; edge < std::min(own.end, own.begin + 2 * ahead); ++edge) {
      prefetch(x + edges.neighbours[std::min(edge + ahead, last)] * width, width);
    }
    int64_t at = 0;
    sum_blocks<64>(edges, weights, node, x, width, at, out);
    sum_blocks<32>(edges, weights, node, x, width, at, out);
    sum_blocks<8>(edges, weights, node, x, width, at, out);
    sum_blocks<1>(edges, weights, node, x, width, at, out);
  }
}

}  // namespace

void neighbour_sum(const Adjacency& edges, EdgeWeights weights, Range nodes, const float* x,
                   int64_t width, float* out) {
  for_each_chunk(nodes.size(), rows_per_chunk(width), [&](Range rows) {
    sum_rows(edges, weights, {nodes.begin + rows.begin, nodes.begin + rows.end}, x, width,
             out + rows.begin * width);
  });
}

}  // namespace disttrain::kernels
