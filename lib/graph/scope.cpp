#include "graph/scope.h"

#include <fmt/ranges.h>

#include <numeric>

#include "core/error.h"

namespace disttrain {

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

std::vector<Value> Scope::embeddings(const std::vector<int>& inputs,
                                     const std::vector<int64_t>& widths,
                                     std::optional<Initializer> initializer) const {
  op::Embedding lookup;
  for (const int input : inputs) {
    const Input& source = signature().inputs.at(input);
    if (!source.is_id())
      throw InputError("the input {} is no id: it cannot be embedded", source.name);
    lookup.tables.push_back(parameter(
        source.name, {.name = "weight",
                      .shape = {source.vocabulary, std::reduce(widths.begin(), widths.end())},
                      .kind = Parameter::Kind::table,
                      .initializer = initializer.value_or(Initializer::normal(0.01)),
                      .input = input}));
  }
  std::vector<Value> parts;
  for (const int64_t width : widths) {
    lookup.columns = {lookup.columns.end, lookup.columns.end + width};
    parts.push_back(node(lookup, {}, {width * std::ssize(inputs)}));
  }
  return parts;
}

Value Scope::linear(std::string_view name, const Value& x, LinearOptions options) const {
  expect_rank(name, x, 1);
  op::Linear layer{parameter(name, {.name = "weight",
                                    .shape = {options.width, x.shape[0]},
                                    .initializer = options.initializer.value_or(
                                        Initializer::glorot(x.shape[0], options.width))})};
  if (options.bias) layer.bias = parameter(name, {.name = "bias", .shape = {options.width}});
  return node(layer, {x}, {options.width});
}

Value Scope::bias(std::string_view name, const Value& x) const {
  return node(op::Bias{parameter(name, {.name = "bias", .shape = {x.shape[0]}})}, {x}, x.shape);
}

Value Scope::conv(std::string_view name, const Value& x, ConvOptions options) const {
  expect_rank(name, x, 3);
  if (x.shape[0] % options.groups != 0 || options.channels % options.groups != 0) {
    throw InputError("{}{}: {} groups do not divide both {} and {} channels", prefix_, name,
                     options.groups, x.shape[0], options.channels);
  }
  const std::array kernel{options.kernel, options.kernel_width};
  const std::array padding{options.padding.value_or(kernel[0] / 2),
                           options.padding.value_or(kernel[1] / 2)};
  const int64_t fan_out = options.channels / options.groups * kernel[0] * kernel[1];
  const int weight = parameter(
      name, {.name = "weight",
             .shape = {options.channels, x.shape[0] / options.groups, kernel[0], kernel[1]},
             .initializer = options.initializer.value_or(Initializer::kaiming(fan_out))});
  const auto side = [&](size_t axis) {
    return slide(name, x, 1 + axis, {false, kernel.at(axis), options.stride, padding.at(axis)});
  };
  const Value y = node(op::Conv{weight, options.stride, padding, options.groups}, {x},
                       {options.channels, side(0), side(1)});
  return options.bias ? bias(name, y) : y;
}

Value Scope::batch_norm(std::string_view name, const Value& x, double eps) const {
  if (graph_->nodes[x.node].hops < signature().sampled_hops) {
    throw InputError(
        "{}{}: statistics over sampled neighbours would depend on the workers: set dataset.fanouts "
        "to []",
        prefix_, name);
  }
  const auto per_channel = [&](const char* part, Parameter::Kind kind, double value) {
    return parameter(name, {part, {x.shape[0]}, kind, Initializer::constant(value)});
  };
  using enum Parameter::Kind;
  return node(op::BatchNorm{.weight = per_channel("weight", dense, 1),
                            .bias = per_channel("bias", dense, 0),
                            .running_mean = per_channel("running_mean", buffer, 0),
                            .running_var = per_channel("running_var", buffer, 1),
                            .eps = eps},
              {x}, x.shape);
}

// Streams count a model's own nodes, so that they do not depend on how a graph is batched.
Value Scope::dropout(const Value& x, double rate) const {
  if (rate == 0) return x;
  const auto is_own = [](const Node& node) {
    return !std::holds_alternative<op::Targets>(node.operation);
  };
  return node(op::Dropout{rate, static_cast<int>(std::ranges::count_if(graph_->nodes, is_own))},
              {x}, x.shape);
}

Value Scope::relu(const Value& x) const { return node(op::Relu{}, {x}, x.shape); }

Value Scope::activation(const Value& x, op::Activation::Kind kind) const {
  return node(op::Activation{kind}, {x}, x.shape);
}

Value Scope::add(const Value& a, const Value& b) const {
  if (a.shape != b.shape) refuse_shapes("add", a, b);
  return node(op::Add{}, {a, b}, a.shape);
}

Value Scope::multiply(const Value& a, const Value& b) const {
  const auto [narrow, wide] = std::minmax(a.shape, b.shape);
  if (narrow != wide && (narrow != Shape{1} || wide.size() != 1)) refuse_shapes("multiply", a, b);
  return node(op::Multiply{}, {a, b}, wide);
}

Value Scope::concat(const std::vector<Value>& parts) const {
  Shape shape = parts[0].shape;
  shape[0] = 0;
  for (const Value& part : parts) {
    if (!std::ranges::equal(std::span(part.shape).subspan(1), std::span(shape).subspan(1)))
      refuse_shapes("concat", parts[0], part);
    shape[0] += part.shape[0];
  }
  return parts.size() == 1 ? parts[0] : node(op::Concat{}, parts, shape);
}

Value Scope::flatten(const Value& x) const {
  return x.shape.size() == 1 ? x : node(op::Flatten{}, {x}, {element_count(x.shape)});
}

Value Scope::pool(const Value& x, op::Pool pool) const {
  expect_rank("pool", x, 3);
  return node(pool, {x}, {x.shape[0], slide("pool", x, 1, pool), slide("pool", x, 2, pool)});
}

Value Scope::adaptive_pool(const Value& x, int64_t side) const {
  expect_rank("pool", x, 3);
  const Shape shape{x.shape[0], side, side};
  return x.shape == shape ? x : node(op::AdaptivePool{}, {x}, shape);
}

Value Scope::global_average_pool(const Value& x) const {
  expect_rank("pool", x, 3);
  return node(op::AdaptivePool{}, {x}, {x.shape[0]});
}

Value Scope::fold(const Value& x, int64_t width, op::Fold fold) const {
  expect_rank("fold", x, 1);
  if (x.shape[0] % width != 0)
    throw InputError("{}fold: the shape {} is not made of fields of {}", prefix_, x.shape,
                     Shape{width});
  return x.shape[0] == width && !fold.pairs ? x : node(fold, {x}, {width});
}

Value Scope::aggregate(const Value& x, op::Aggregate weights) const {
  if (!signature().is_graph) throw InputError("{}aggregate: the data has no edges", prefix_);
  expect_rank("aggregate", x, 1);
  return node(weights, {x}, x.shape, 1);
}

Value Scope::targets(const Value& x) const {
  return signature().sampled_hops == 0 ? x : node(op::Targets{}, {x}, x.shape, 1);
}

// In a sampled graph, an operand from before an aggregation loses the rows that the others have
// lost.
Value Scope::node(Operation operation, const std::vector<Value>& operands, Shape shape,
                  int more_hops) const {
  const auto hops_of = [&](const Value& value) { return graph_->nodes[value.node].hops; };
  Node made{std::move(operation), {}, shape};
  for (const Value& operand : operands) made.hops = std::max(made.hops, hops_of(operand));
  for (Value operand : operands) {
    while (signature().sampled_hops > 0 && hops_of(operand) < made.hops) operand = targets(operand);
    made.operands.push_back(operand.node);
  }
  made.hops += more_hops;
  graph_->nodes.push_back(std::move(made));
  return {static_cast<int>(graph_->nodes.size()) - 1, std::move(shape)};
}

int Scope::parameter(std::string_view layer, Parameter parameter) const {
  parameter.name = fmt::format("{}{}.{}", prefix_, layer, parameter.name);
  if (std::ranges::count(graph_->parameters, parameter.name, &Parameter::name) > 0) {
    throw InputError("two layers are named {}{}", prefix_, layer);
  }
  double size = 1;
  for (const int64_t extent : parameter.shape) size *= static_cast<double>(extent);
  if (size > 1e14)
    throw InputError("{} would have the shape {}, which no machine holds", parameter.name,
                     parameter.shape);
  graph_->parameters.push_back(std::move(parameter));
  return static_cast<int>(graph_->parameters.size()) - 1;
}

int64_t Scope::slide(std::string_view layer, const Value& x, size_t axis, op::Pool window) const {
  const int64_t room = x.shape[axis] + 2 * window.padding - window.kernel;
  if (room >= 0) return room / window.stride + 1;
  throw InputError("{}{}: its input has the shape {}, which is too small for a window of {}",
                   prefix_, layer, x.shape, window.kernel);
}

void Scope::expect_rank(std::string_view layer, const Value& x, size_t rank) const {
  if (x.shape.size() == rank) return;
  throw InputError("{}{}: needs {}, but its input has the shape {}", prefix_, layer,
                   rank == 1
                       ? fmt::format("a vector, such as flatten's [{}]", element_count(x.shape))
                       : "an image, [channels, height, width]",
                   x.shape);
}

void Scope::refuse_shapes(std::string_view layer, const Value& a, const Value& b) const {
  throw InputError("{}{}: the shapes {} and {} differ", prefix_, layer, a.shape, b.shape);
}

}  // namespace disttrain
