#pragma once

#include <algorithm>
#include <cstdint>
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

// Some columns of the table's rows at the input's ids.
struct Embedding {
  int table;
  int input;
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
  int64_t padding;
};

// Uses the statistics of the global batch. A second operand is added before the ReLU.
struct BatchNorm {
  int weight;
  int bias;
  int running_mean;
  int running_var;
  bool relu = false;
};

struct Dropout {
  double rate;
  int stream;  // tells this layer's random numbers from those of others
};

struct Relu {};
struct Add {};
struct Multiply {};
struct Concat {};
struct Flatten {};
struct GlobalAveragePool {};

// Each node's weighted sum over its neighbours, whichever workers own them.
struct Aggregate {};

}  // namespace op

using Operation = std::variant<op::Feed, op::Embedding, op::Linear, op::Bias, op::Conv,
                               op::BatchNorm, op::Dropout, op::Relu, op::Add, op::Multiply,
                               op::Concat, op::Flatten, op::GlobalAveragePool, op::Aggregate>;

inline bool has_parameters(const Operation& operation) {
  return std::visit(
      [](const auto& o) {
        return requires { o.weight; } || requires { o.bias; } || requires { o.table; };
      },
      operation);
}

struct Node {
  Operation operation;
  std::vector<int> operands;  // earlier nodes
  Shape shape;                // of one sample's result
};

// A model, described without allocating a weight. The last node gives its output.
struct Graph {
  Signature signature;
  std::vector<Parameter> parameters{};
  std::vector<Node> nodes{};

  int64_t trained_size() const {
    int64_t total = 0;
    for (const Parameter& parameter : parameters)
      total += parameter.is_trained() ? parameter.size() : 0;
    return total;
  }

  template <class Op>
  bool uses() const {
    return std::ranges::any_of(
        nodes, [](const Node& node) { return std::holds_alternative<Op>(node.operation); });
  }
};

// The same function in fewer passes over memory.
Graph fuse(Graph graph);

}  // namespace disttrain
