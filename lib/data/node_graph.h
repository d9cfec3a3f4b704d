#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "data/dataset.h"
#include "data/holdout.h"

// One graph whose nodes are classified. Every step computes all nodes; a batch says whose labels
// count.
namespace disttrain {

struct NodeGraph {
  int64_t width = 0;
  std::vector<float> features{};  // {nodes, width}
  std::vector<float> labels{};    // a class's number, or no_label
  std::vector<std::pair<int32_t, int32_t>> edges{};
  Splits splits{};
};

enum class Normalize { automatic, rows, none };

// Edges become undirected and distinct, gain self-loops, and are weighted as in a GCN.
void write_node_graph(NodeGraph graph, Normalize normalize, const Holdout& holdout,
                      ArrayWriter& arrays);

std::unique_ptr<Dataset> open_node_graph(const Arrays& arrays);

}  // namespace disttrain
