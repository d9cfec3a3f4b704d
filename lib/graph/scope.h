#pragma once

#include <optional>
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
  std::optional<Initializer> initializer{};  // by default, Glorot's
};

struct ConvOptions {
  int64_t channels;
  int64_t kernel;
  int64_t kernel_width = kernel;
  int64_t stride = 1;
  std::optional<int64_t> padding{};  // by default, so that stride 1 keeps the size
  int64_t groups = 1;
  bool bias = false;
  std::optional<Initializer> initializer{};  // by default, He's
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
  // A table for each input, under the input's name, whose rows are cut into these widths. Each
  // value has one such cut of all the inputs, side by side.
  std::vector<Value> embeddings(const std::vector<int>& inputs, const std::vector<int64_t>& widths,
                                std::optional<Initializer> initializer = {}) const;

  Value linear(std::string_view name, const Value& x, LinearOptions options) const;
  Value bias(std::string_view name, const Value& x) const;
  Value conv(std::string_view name, const Value& x, ConvOptions options) const;
  Value batch_norm(std::string_view name, const Value& x, double eps = 1e-5) const;

  Value dropout(const Value& x, double rate) const;
  Value relu(const Value& x) const;
  Value activation(const Value& x, op::Activation::Kind kind) const;
  Value add(const Value& a, const Value& b) const;
  Value multiply(const Value& a, const Value& b) const;
  Value concat(const std::vector<Value>& parts) const;
  Value flatten(const Value& x) const;
  Value pool(const Value& x, op::Pool pool) const;
  Value adaptive_pool(const Value& x, int64_t side) const;
  Value global_average_pool(const Value& x) const;
  Value fold(const Value& x, int64_t width, op::Fold fold = {}) const;

  Value aggregate(const Value& x, op::Aggregate weights = {}) const;
  // The rows that the next aggregation gives results for.
  Value targets(const Value& x) const;

 private:
  Value node(Operation operation, const std::vector<Value>& operands, Shape shape,
             int more_hops = 0) const;
  int parameter(std::string_view layer, Parameter parameter) const;
  int64_t slide(std::string_view layer, const Value& x, size_t axis, op::Pool window) const;
  void expect_rank(std::string_view layer, const Value& x, size_t rank) const;
  [[noreturn]] void refuse_shapes(std::string_view layer, const Value& a, const Value& b) const;

  Graph* graph_;
  std::string prefix_;
};

}  // namespace disttrain
