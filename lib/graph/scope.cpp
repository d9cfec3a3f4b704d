#include "graph/scope.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/error.h"

namespace disttrain {
namespace {

constexpr double embedding_deviation = 0.01;

}  // namespace

Scope Scope::operator[](std::string_view name) const {
  Scope part = *this;
  part.prefix_ = fmt::format("{}{}.", prefix_, name);
  return part;
}

Value Scope::feed(int input) const {
  const Input& source = signature().inputs.at(input);
  if (source.is_id()) throw InputError("the input {} is an id: it needs an embedding", source.name);
  return node(op::Feed{input}, {}, source.shape);
}

std::vector<Value> Scope::embedding(std::string_view name, int input,
                                    const std::vector<int64_t>& widths) const {
  const Input& source = signature().inputs.at(input);
  if (!source.is_id()) throw InputError("{}{}: the input {} is no id", prefix_, name, source.name);
  const int64_t total = std::reduce(widths.begin(), widths.end());
  const int table = parameter(name, {.name = "weight",
                                     .shape = {source.vocabulary, total},
                                     .kind = Parameter::Kind::table,
                                     .initializer = Initializer::normal(embedding_deviation)});
  std::vector<Value> parts;
  Range columns;
  for (const int64_t width : widths) {
    columns = {columns.end, columns.end + width};
    parts.push_back(node(op::Embedding{table, input, columns}, {}, {width}));
  }
  return parts;
}

Value Scope::linear(std::string_view name, const Value& x, LinearOptions options) const {
  expect_rank(name, x, 1);
  op::Linear layer{
      parameter(name, {.name = "weight",
                       .shape = {options.width, x.shape[0]},
                       .initializer = Initializer::glorot(x.shape[0], options.width)})};
  if (options.bias) layer.bias = parameter(name, {.name = "bias", .shape = {options.width}});
  return node(layer, {x}, {options.width});
}

Value Scope::bias(std::string_view name, const Value& x) const {
  return node(op::Bias{parameter(name, {.name = "bias", .shape = {x.shape[0]}})}, {x}, x.shape);
}

Value Scope::conv(std::string_view name, const Value& x, ConvOptions options) const {
  expect_rank(name, x, 3);
  const int64_t kernel = options.kernel;
  const int64_t padding = kernel / 2;
  const int weight =
      parameter(name, {.name = "weight",
                       .shape = {options.channels, x.shape[0], kernel, kernel},
                       .initializer = Initializer::kaiming(options.channels * kernel * kernel)});
  const auto side = [&](int64_t size) {
    return (size + 2 * padding - kernel) / options.stride + 1;
  };
  return node(op::Conv{weight, options.stride, padding}, {x},
              {options.channels, side(x.shape[1]), side(x.shape[2])});
}

Value Scope::batch_norm(std::string_view name, const Value& x) const {
  const auto per_channel = [&](const char* part, Parameter::Kind kind, double value) {
    return parameter(name, {part, {x.shape[0]}, kind, Initializer::constant(value)});
  };
  using enum Parameter::Kind;
  return node(op::BatchNorm{.weight = per_channel("weight", dense, 1),
                            .bias = per_channel("bias", dense, 0),
                            .running_mean = per_channel("running_mean", buffer, 0),
                            .running_var = per_channel("running_var", buffer, 1)},
              {x}, x.shape);
}

Value Scope::dropout(const Value& x, double rate) const {
  if (rate == 0) return x;
  return node(op::Dropout{rate, static_cast<int>(graph_->nodes.size())}, {x}, x.shape);
}

Value Scope::relu(const Value& x) const { return node(op::Relu{}, {x}, x.shape); }

Value Scope::add(const Value& a, const Value& b) const {
  expect_same_shape("add", a, b);
  return node(op::Add{}, {a, b}, a.shape);
}

Value Scope::multiply(const Value& a, const Value& b) const {
  expect_same_shape("multiply", a, b);
  return node(op::Multiply{}, {a, b}, a.shape);
}

Value Scope::concat(const std::vector<Value>& parts) const {
  int64_t width = 0;
  for (const Value& part : parts) {
    expect_rank("concat", part, 1);
    width += part.shape[0];
  }
  return parts.size() == 1 ? parts[0] : node(op::Concat{}, parts, {width});
}

Value Scope::flatten(const Value& x) const {
  return x.shape.size() == 1 ? x : node(op::Flatten{}, {x}, {element_count(x.shape)});
}

Value Scope::global_average_pool(const Value& x) const {
  expect_rank("pool", x, 3);
  return node(op::GlobalAveragePool{}, {x}, {x.shape[0]});
}

Value Scope::aggregate(const Value& x) const {
  if (!signature().is_graph) throw InputError("{}aggregate: the data has no edges", prefix_);
  expect_rank("aggregate", x, 1);
  return node(op::Aggregate{}, {x}, x.shape);
}

Value Scope::node(Operation operation, const std::vector<Value>& operands, Shape shape) const {
  Node& made = graph_->nodes.emplace_back(Node{operation, {}, shape});
  for (const Value& operand : operands) made.operands.push_back(operand.node);
  return {static_cast<int>(graph_->nodes.size()) - 1, std::move(shape)};
}

int Scope::parameter(std::string_view layer, Parameter parameter) const {
  parameter.name = fmt::format("{}{}.{}", prefix_, layer, parameter.name);
  if (std::ranges::count(graph_->parameters, parameter.name, &Parameter::name) > 0) {
    throw InputError("two layers are named {}{}", prefix_, layer);
  }
  graph_->parameters.push_back(std::move(parameter));
  return static_cast<int>(graph_->parameters.size()) - 1;
}

void Scope::expect_rank(std::string_view layer, const Value& x, size_t rank) const {
  if (x.shape.size() == rank) return;
  throw InputError("{}{}: needs {}, but its input has the shape {}", prefix_, layer,
                   rank == 1 ? "a vector" : "an image", x.shape);
}

void Scope::expect_same_shape(std::string_view layer, const Value& a, const Value& b) const {
  if (a.shape == b.shape) return;
  throw InputError("{}{}: the shapes {} and {} differ", prefix_, layer, a.shape, b.shape);
}

}  // namespace disttrain
