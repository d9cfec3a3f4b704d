#include "data/neighbour_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/row_index.h"

namespace disttrain {
namespace {

// A GCN's edge weighs this for each of its ends, which count as their own neighbours.
float inverse_root(int64_t degree) { return static_cast<float>(1 / std::sqrt(degree + 1)); }

// Floyd's algorithm: every subset of `wanted` is as likely.
void draw_distinct(std::span<const int32_t> all, int64_t wanted, Random random,
                   std::vector<int64_t>& out) {
  const auto start = std::ssize(out);
  for (int64_t last = std::ssize(all) - wanted; last < std::ssize(all); ++last) {
    const int64_t drawn = all[random[last].below(last + 1)];
    out.push_back(std::find(out.begin() + start, out.end(), drawn) == out.end() ? drawn
                                                                                : all[last]);
  }
}

void transpose(int64_t sources, HopStorage& hop) {
  std::vector<int64_t>& offsets = hop.outgoing_offsets;
  offsets.assign(sources + 2, 0);
  for (const int32_t source : hop.incoming) ++offsets[source + 2];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  hop.outgoing.resize(hop.incoming.size());
  for (int32_t target = 0; target + 1 < std::ssize(hop.incoming_offsets); ++target) {
    const Range own{hop.incoming_offsets[target], hop.incoming_offsets[target + 1]};
    for (const int32_t source : own.of(std::span(hop.incoming))) {
      hop.outgoing[offsets[source + 1]++] = target;
    }
  }
  offsets.pop_back();
}

}  // namespace

// The sampled sum is scaled up to the whole degree, so that its mean is the exact one.
void weigh_target(int64_t degree, int64_t heard, HopStorage& weights) {
  const float root = inverse_root(degree);
  const auto count = static_cast<float>(std::max<int64_t>(heard, 1));
  weights.target.push_back(heard == degree ? root : root * static_cast<float>(degree) / count);
  weights.self.push_back(root * root);
  weights.mean.push_back(1 / count);
}

void sample_neighbours(const Adjacency& graph, std::span<const int64_t> fanouts, Random random,
                       Batch& batch) {
  const auto neighbours_of = [&](int64_t node) {
    return Range{graph.offsets[node], graph.offsets[node + 1]}.of(graph.neighbours);
  };
  batch.hops.resize(fanouts.size());
  batch.hop_storage.assign(fanouts.size(), {});
  RowIndex index;
  std::vector<int64_t> drawn;
  std::vector<int64_t> places;
  for (int64_t distance = 0; distance < std::ssize(fanouts); ++distance) {
    const size_t layer = fanouts.size() - 1 - distance;  // the farthest hop is computed first
    HopStorage& hop = batch.hop_storage[layer];
    const int64_t targets = batch.rows();
    drawn.clear();
    hop.incoming_offsets.push_back(0);
    for (const int64_t node : batch.samples) {
      const std::span<const int32_t> all = neighbours_of(node);
      const int64_t heard = std::min(fanouts[distance], std::ssize(all));
      draw_distinct(all, heard, random[distance][node], drawn);
      hop.incoming_offsets.push_back(std::ssize(drawn));
      weigh_target(std::ssize(all), heard, hop);
    }
    index.reset(targets + std::ssize(drawn));
    index.add(batch.samples, places);
    index.add(drawn, places);
    hop.incoming.assign(places.begin(), places.end());
    batch.samples.assign(index.distinct().begin(), index.distinct().end());
    for (const int64_t node : batch.samples) {
      hop.source.push_back(inverse_root(std::ssize(neighbours_of(node))));
    }
    transpose(batch.rows(), hop);
    batch.hops[layer] = {.incoming = {hop.incoming_offsets, hop.incoming},
                         .outgoing = {hop.outgoing_offsets, hop.outgoing},
                         .targets = {0, targets},
                         .symmetric = {hop.target, hop.source, hop.self},
                         .mean = {hop.mean}};
  }
}

}  // namespace disttrain
