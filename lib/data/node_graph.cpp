#include "data/node_graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace disttrain {
namespace {

void normalize_rows(std::span<float> features, int64_t width) {
  for (size_t start = 0; start < features.size(); start += width) {
    const std::span<float> row = features.subspan(start, width);
    float total = 0;
    for (const float value : row) total += std::abs(value);
    if (total == 0) continue;
    for (float& value : row) value /= total;
  }
}

// Each edge weighs 1 / sqrt(the degrees of its ends).
void write_adjacency(std::vector<std::pair<int32_t, int32_t>> edges, int32_t nodes,
                     ArrayWriter& arrays) {
  const size_t given = edges.size();
  edges.reserve(2 * given + nodes);
  for (size_t i = 0; i < given; ++i) edges.emplace_back(edges[i].second, edges[i].first);
  for (int32_t node = 0; node < nodes; ++node) edges.emplace_back(node, node);
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());

  std::vector<int64_t> degrees(nodes);
  for (const auto& [from, to] : edges) ++degrees[from];
  std::vector<int64_t> offsets(nodes + 1);
  std::partial_sum(degrees.begin(), degrees.end(), offsets.begin() + 1);
  std::vector<int32_t> neighbours(edges.size());
  std::vector<float> weights(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) {
    const auto [from, to] = edges[i];
    neighbours[i] = to;
    weights[i] = static_cast<float>(1 / std::sqrt(degrees[from] * degrees[to]));
  }
  arrays.add("offsets", std::move(offsets));
  arrays.add("neighbours", std::move(neighbours));
  arrays.add("weights", std::move(weights));
}

class NodeSet : public Dataset {
 public:
  explicit NodeSet(const Arrays& arrays)
      : arrays_(arrays),
        features_(arrays.get<float>("features")),
        labels_(arrays.get<float>("labels")),
        width_(std::ssize(features_) / std::ssize(labels_)),
        edges_{arrays.get<int64_t>("offsets"), arrays.get<int32_t>("neighbours"),
               arrays.get<float>("weights")} {}

  Signature signature() const override {
    Signature made = Signature::classifying({{"features", {width_}}}, arrays_.count("classes"));
    made.is_graph = true;
    return made;
  }

  int64_t size(Split split) const override { return std::ssize(nodes_of(split)); }

  void fill(const BatchRequest& request, Batch& batch) const override {
    const Range own{first_node(request.worker, request.workers),
                    first_node(request.worker + 1, request.workers)};
    const std::span<const int64_t> nodes = nodes_of(request.split);
    request.samples_at(request.positions, std::ssize(nodes), batch.samples);
    batch.labels.assign(own.size(), no_label);
    for (const int64_t sample : batch.samples) {
      const int64_t node = nodes[sample];
      if (node >= own.begin && node < own.end) batch.labels[node - own.begin] = labels_[node];
    }
    batch.samples.resize(own.size());
    std::iota(batch.samples.begin(), batch.samples.end(), own.begin);
    batch.inputs.resize(1);
    batch.inputs[0].values = features_.subspan(own.begin * width_, own.size() * width_);
    batch.edges = edges_;
    batch.nodes = own;
  }

 private:
  std::span<const int64_t> nodes_of(Split split) const {
    return arrays_.get<int64_t>(split_array(split));
  }

  // Workers get equal work, not equal nodes: a node's dense layers cost as much as many edges.
  int64_t first_node(int worker, int workers) const {
    constexpr int64_t edges_per_node = 64;
    const int64_t count = std::ssize(labels_);
    const auto work_before = [&](int64_t node) {
      return node * edges_per_node + edges_.offsets[node];
    };
    const auto nodes = std::views::iota(int64_t{0}, count + 1);
    return *std::ranges::lower_bound(nodes, work_before(count) * worker / workers, {}, work_before);
  }

  const Arrays& arrays_;
  std::span<const float> features_;
  std::span<const float> labels_;
  int64_t width_;
  Adjacency edges_;
};

}  // namespace

void write_node_graph(NodeGraph graph, Normalize normalize, const Holdout& holdout,
                      ArrayWriter& arrays) {
  const auto is_flag = [](float value) { return value == 0 || value == 1; };
  const bool by_rows =
      normalize == Normalize::rows ||
      (normalize == Normalize::automatic && std::ranges::all_of(graph.features, is_flag));
  if (by_rows) normalize_rows(graph.features, graph.width);
  float last_class = 0;
  for (const float label : graph.labels) last_class = std::fmax(last_class, label);

  graph.splits.apply(holdout);
  graph.splits.write(arrays);
  write_adjacency(std::move(graph.edges), static_cast<int32_t>(graph.labels.size()), arrays);
  arrays.add_count("fitted.rows_normalized", static_cast<int64_t>(by_rows));
  arrays.add_count("classes", static_cast<int64_t>(last_class) + 1);
  arrays.add("features", std::move(graph.features));
  arrays.add("labels", std::move(graph.labels));
}

std::unique_ptr<Dataset> open_node_graph(const Arrays& arrays) {
  return std::make_unique<NodeSet>(arrays);
}

}  // namespace disttrain
