#pragma once

#include <algorithm>
#include <array>
#include <variant>
#include <vector>

#include "graph/parameter.h"
#include "graph/signature.h"

namespace disttrain {

// Operations. Their `int` members index the graph's parameters or the signature's inputs. Members
// called `relu` are set by the fusion pass.
namespace op {

struct Feed {
  int input;
};
// Some columns of the rows that each table's input picks, pooled if it is a bag, side by side.
struct Embedding {
  std::vector<int> tables;
  Range columns;
};
struct Linear {
  int weight;
  int bias = -1;
  bool relu = false;
};
struct Bias {
  int bias;
  bool relu = false;
};
struct Conv {
  int weight;
  int64_t stride;
  std::array<int64_t, 2> padding;
  int64_t groups;
};
// Uses the statistics of the global batch, or if it is frozen its running ones. A second operand is
// added before the ReLU.
struct BatchNorm {
  int weight;
  int bias;
  int running_mean;
  int running_var;
  double eps;
  bool relu = false;
};
struct Dropout {
  double rate;
  int stream;  // tells this layer's random numbers from those of others
};
struct Relu {};
struct Activation {
  enum class Kind { sigmoid, tanh, gelu, silu, leaky_relu };
  Kind kind;
};
struct Add {};
// One operand may be a single number a sample.
struct Multiply {};
// Along the width of vectors, or the channels of images.
struct Concat {};
struct Flatten {};
struct Pool {
  bool takes_max;
  int64_t kernel;
  int64_t stride;
  int64_t padding = 0;
};
// Averages an image down to the node's shape: a smaller image, or one number a channel.
struct AdaptivePool {};
// Cuts a vector into fields as wide as the result, and sums them; or with `pairs` sums the products
// of all pairs of them, as a factorisation machine does.
struct Fold {
  bool pairs;
};
// Each node's weighted sum over its neighbours, whichever workers own them.
struct Aggregate {
  bool takes_mean;  // or else weighs as a GCN does, the node itself included
};
// In a sampled graph, the rows of the nodes that are still needed after the node's hops.
struct Targets {};

}  // namespace op

using Operation =
    std::variant<op::Feed, op::Embedding, op::Linear, op::Bias, op::Conv, op::BatchNorm,
                 op::Dropout, op::Relu, op::Activation, op::Add, op::Multiply, op::Concat,
                 op::Flatten, op::Pool, op::AdaptivePool, op::Fold, op::Aggregate, op::Targets>;

struct Node {
  Operation operation;
  std::vector<int> operands;  // earlier nodes
  Shape shape;                // of one sample's result
  int hops = 0;               // aggregations on the way here
};

// A model, described without allocating a weight. The last node gives its output.
struct Graph {
  Signature signature;
  std::vector<Parameter> parameters{};
  std::vector<Node> nodes{};

  int64_t trained_size() const;
  // The most floats that a node has for one sample.
  int64_t widest_value() const;
  bool trains(const Operation& operation) const;
  bool is_frozen(const op::BatchNorm& norm) const {
    return parameters[norm.weight].frozen && parameters[norm.bias].frozen;
  }

  // The dense parameters that have a row for each output.
  std::vector<int> head() const;

  template <class Op>
  bool uses() const {
    return std::ranges::any_of(
        nodes, [](const Node& node) { return std::holds_alternative<Op>(node.operation); });
  }
};

// The same function in fewer passes over memory.
Graph fuse(Graph graph);

}  // namespace disttrain
