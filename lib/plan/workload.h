#pragma once

#include <functional>

#include "graph/graph.h"

namespace disttrain {

// What a job asks of any cluster in one step.
struct Workload {
  const Graph& graph;
  int64_t rows;  // computed in a step: the global batch, or all nodes of a graph
  int64_t passes = 1;
  int64_t edges = 0;                    // that an aggregation sums over
  std::vector<int64_t> sampled_rows{};  // before each aggregation, where neighbours are sampled
  int state_count = 0;                  // the optimizer's floats for each weight
  bool is_on_gpus = false;

  // The mean number of a table's rows that one of `shares` equal shares of a batch touches.
  std::function<double(int table, int shares)> touched{};
};

// The work of forward and backward over the global batch, from the graph's shapes alone.
struct Computation {
  double flops = 0;
  double floats_moved = 0;
  double activation_floats = 0;

  // Exchanges within the passes, and the bytes that a worker sends to each other in them.
  double norm_rounds = 0;
  double norm_bytes = 0;
  double gather_rounds = 0;
  double gathered_bytes = 0;  // over all workers

  explicit Computation(const Workload& workload);
};

}  // namespace disttrain
