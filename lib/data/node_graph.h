#pragma once

#include <memory>

#include "config/options.h"
#include "data/arrays.h"
#include "data/reader.h"

// One graph, whose nodes are samples (see samples.h) with a label to predict.
namespace disttrain {

struct Edge {
  int32_t target;
  int32_t source;

  auto operator<=>(const Edge&) const = default;
};

// Repeats count once, and self-loops are left to the model. An undirected edge goes both ways.
void write_edges(std::span<const Edge> edges, int64_t nodes, bool directed, ArrayWriter& arrays);

struct NeighbourSampling {
  std::vector<int64_t> fanouts;

  void declare(Options& options);
  void prefer(const DataRecipe& recipe);
};

// Without fanouts every step computes all nodes, and a batch says whose labels count.
std::unique_ptr<Dataset> open_node_graph(const Arrays& arrays, const NeighbourSampling& sampling);

}  // namespace disttrain
