#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace disttrain {

// The result of a node.
struct Value {
  int node;
  Shape shape;
};

struct LinearOptions {
  int64_t width;
  bool bias = true;
};

struct ConvOptions {
  int64_t channels;
  int64_t kernel;
  int64_t stride = 1;
};

// Adds layers to a graph, checks their shapes, and names their parameters under one prefix.
class Scope {
 public:
  explicit Scope(Graph& graph) : graph_(&graph) {}

  // The scope of a part: names within it begin "name.".
  Scope operator[](std::string_view name) const;
  Scope operator[](int64_t index) const { return (*this)[std::to_string(index)]; }

  const Signature& signature() const { return graph_->signature; }

  Value feed(int input) const;

  // One table, whose rows are cut into values of these widths.
  std::vector<Value> embedding(std::string_view name, int input,
                               const std::vector<int64_t>& widths) const;

  Value linear(std::string_view name, const Value& x, LinearOptions options) const;
  Value bias(std::string_view name, const Value& x) const;

  // Padded so that stride 1 keeps the size. Has no bias.
  Value conv(std::string_view name, const Value& x, ConvOptions options) const;

  Value batch_norm(std::string_view name, const Value& x) const;
  Value dropout(const Value& x, double rate) const;
  Value relu(const Value& x) const;
  Value add(const Value& a, const Value& b) const;
  Value multiply(const Value& a, const Value& b) const;
  Value concat(const std::vector<Value>& parts) const;
  Value flatten(const Value& x) const;
  Value global_average_pool(const Value& x) const;
  Value aggregate(const Value& x) const;

 private:
  Value node(Operation operation, const std::vector<Value>& operands, Shape shape) const;
  int parameter(std::string_view layer, Parameter parameter) const;
  void expect_rank(std::string_view layer, const Value& x, size_t rank) const;
  void expect_same_shape(std::string_view layer, const Value& a, const Value& b) const;

  Graph* graph_;
  std::string prefix_;
};

}  // namespace disttrain
