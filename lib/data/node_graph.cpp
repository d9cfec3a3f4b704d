#include "data/node_graph.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "data/holdout.h"
#include "data/neighbour_sampler.h"
#include "data/samples.h"

namespace disttrain {
namespace {

void write_adjacency(const std::string& name, std::span<Edge> edges, int64_t nodes,
                     ArrayWriter& arrays) {
  std::ranges::sort(edges);
  std::vector<int64_t> offsets(nodes + 1);
  const std::span<int32_t> neighbours = arrays.scratch<int32_t>(std::ssize(edges));
  size_t count = 0;
  for (size_t at = 0; at < edges.size(); ++at) {
    const Edge edge = edges[at];
    if (edge.source == edge.target || (at > 0 && edge == edges[at - 1])) continue;
    ++offsets[edge.target + 1];
    neighbours[count++] = edge.source;
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  arrays.add(name + ".offsets", std::move(offsets));
  arrays.add(name + ".neighbours", neighbours.first(count));
}

Adjacency read_adjacency(const Arrays& arrays, const std::string& name) {
  return {arrays.get<int64_t>(name + ".offsets"), arrays.get<int32_t>(name + ".neighbours")};
}

class NodeSet : public Dataset {
 public:
  NodeSet(const Arrays& arrays, std::vector<int64_t> fanouts)
      : arrays_(arrays),
        nodes_(arrays),
        incoming_(read_adjacency(arrays, "incoming")),
        outgoing_(arrays.has("outgoing.offsets") ? read_adjacency(arrays, "outgoing") : incoming_),
        fanouts_(std::move(fanouts)) {
    for (int64_t node = 0; fanouts_.empty() && node < nodes_.size(); ++node) {
      const int64_t degree = incoming_.offsets[node + 1] - incoming_.offsets[node];
      weigh_target(degree, degree, weights_);
    }
  }

  Signature signature() const override {
    Signature made = nodes_.signature();
    made.is_graph = true;
    made.sampled_hops = std::ssize(fanouts_);
    return made;
  }

  int64_t size(Split split) const override { return std::ssize(samples_of(arrays_, split)); }

  void fill(const BatchRequest& request, Batch& batch) const override {
    if (fanouts_.empty()) return fill_whole(request, batch);
    request.pick(request.share(), samples_of(arrays_, request.split), batch.samples);
    nodes_.fill_labels(batch, batch.rows());
    sample_neighbours(incoming_, fanouts_, request.random["neighbours"], batch);
    nodes_.fill_inputs(batch);
  }

 private:
  void fill_whole(const BatchRequest& request, Batch& batch) const {
    const Range own{first_node(request.worker, request.workers),
                    first_node(request.worker + 1, request.workers)};
    std::span<const int64_t> picked = samples_of(arrays_, request.split);
    if (request.positions.size() < std::ssize(picked)) {
      request.pick(request.positions, picked, batch.samples);
      picked = batch.samples;
    }
    std::vector<bool> counts(own.size());
    for (const int64_t node : picked) {
      if (node >= own.begin && node < own.end) counts[node - own.begin] = true;
    }
    batch.samples.resize(own.size());
    std::iota(batch.samples.begin(), batch.samples.end(), own.begin);
    nodes_.fill_inputs(batch, /*consecutive=*/true);
    nodes_.fill_labels(batch, own.size());
    for (int64_t row = 0; row < own.size(); ++row) {
      if (!counts[row]) batch.labels[row] = no_label;
    }
    batch.hops = {{.incoming = incoming_,
                   .outgoing = outgoing_,
                   .targets = own,
                   .symmetric = {weights_.target, weights_.target, weights_.self},
                   .mean = {weights_.mean}}};
  }

  // Workers get equal work, not equal nodes: a node's dense layers cost as much as many edges.
  int64_t first_node(int worker, int workers) const {
    constexpr int64_t edges_per_node = 64;
    const int64_t count = nodes_.size();
    const auto work_before = [&](int64_t node) {
      return node * edges_per_node + incoming_.offsets[node];
    };
    const auto nodes = std::views::iota(int64_t{0}, count + 1);
    return *std::ranges::lower_bound(nodes, work_before(count) * worker / workers, {}, work_before);
  }

  const Arrays& arrays_;
  Samples nodes_;
  Adjacency incoming_;
  Adjacency outgoing_;
  std::vector<int64_t> fanouts_;
  HopStorage weights_;  // of the whole graph
};

}  // namespace

void write_edges(std::span<const Edge> edges, int64_t nodes, bool directed, ArrayWriter& arrays) {
  const std::span<Edge> both = arrays.scratch<Edge>(2 * std::ssize(edges));
  const std::span<Edge> reversed = both.subspan(edges.size());
  std::ranges::copy(edges, both.begin());
  std::ranges::transform(edges, reversed.begin(), [](Edge e) { return Edge{e.source, e.target}; });
  write_adjacency("incoming", directed ? both.first(edges.size()) : both, nodes, arrays);
  if (directed) write_adjacency("outgoing", reversed, nodes, arrays);
}

void NeighbourSampling::declare(Options& options) {
  options.add("fanouts", fanouts,
              "Trains on mini-batches, with up to this many neighbours a node at each hop from the "
              "batch: one number for each layer of the model. `[]` computes the whole graph.",
              {.min = 1, .max = 1000});
}

void NeighbourSampling::prefer(const DataRecipe& recipe) {
  if (recipe.samples_neighbours) fanouts.assign(recipe.hops, 10);
}

std::unique_ptr<Dataset> open_node_graph(const Arrays& arrays, const NeighbourSampling& sampling) {
  return std::make_unique<NodeSet>(arrays, sampling.fanouts);
}

}  // namespace disttrain
