#include "models/layers/layer.h"

namespace disttrain {
namespace {

constexpr Bounds window{.min = 1, .max = 4096};
constexpr Bounds margin{.max = 4096};

// The user's choice of first weights.
class Start {
 public:
  void declare(Options& options) {
    options.add_choice("init", kind_, "How the weights start.",
                       {"auto", "glorot_uniform", "he_normal", "normal", "uniform", "constant"});
    options.add("init_scale", scale_,
                "For `normal` the deviation, for `uniform` the bound, for `constant` the value. By "
                "default, 0.01, or for `constant` 0.",
                any_number);
  }

  std::optional<Initializer> with_fans(int64_t fan_in, int64_t fan_out) const {
    if (scale_ && kind_ < Kind::normal)
      throw InputError("init_scale needs init to be normal, uniform or constant");
    if (kind_ == Kind::automatic) return std::nullopt;
    if (kind_ == Kind::glorot) return Initializer::glorot(fan_in, fan_out);
    if (kind_ == Kind::he) return Initializer::kaiming(fan_in);
    if (kind_ == Kind::constant) return Initializer::constant(scale_.value_or(0));
    return Initializer{
        kind_ == Kind::normal ? Initializer::Kind::normal : Initializer::Kind::uniform,
        scale_.value_or(0.01)};
  }

 private:
  enum class Kind { automatic, glorot, he, normal, uniform, constant };

  Kind kind_ = Kind::automatic;
  std::optional<double> scale_;
};

void declare_width(Options& options, const char* name, std::optional<int64_t>& width) {
  options.add(name, width, "Its outputs. By default, as many as the task needs.", layer_width);
}

struct LinearLayer : Layer {
  std::optional<int64_t> width;
  bool bias = true;
  Start start;

  void declare_own(Options& options) override {
    declare_width(options, "width", width);
    options.add("bias", bias, "Adds a bias.");
    start.declare(options);
  }
  Value apply(const Scope& model, const std::string& own_name,
              const Operands& operands) const override {
    const Value x = model.concat(operands.values);
    const int64_t outputs = width.value_or(model.signature().outputs);
    return model.linear(own_name, x, {outputs, bias, start.with_fans(x.shape[0], outputs)});
  }
};

struct ConvLayer : Layer {
  std::optional<int64_t> channels;
  ConvOptions conv{.channels = 0, .kernel = 3, .bias = true};
  std::optional<int64_t> kernel_width;
  Start start;

  void declare_own(Options& options) override {
    declare_width(options, "channels", channels);
    options.add("kernel", conv.kernel, "The window's height and width.", window);
    options.add("kernel_width", kernel_width, "Its width, if that is another.", window);
    options.add("stride", conv.stride, "The step between windows.", window);
    options.add("padding", conv.padding, "Zeros on each side. By default, half the kernel.",
                margin);
    options.add("groups", conv.groups, "Channels mix only within this many groups.", layer_width);
    options.add("bias", conv.bias, "Adds a bias.");
    start.declare(options);
  }
  Value apply(const Scope& model, const std::string& own_name,
              const Operands& operands) const override {
    const Value x = model.concat(operands.values);
    ConvOptions own = conv;
    own.channels = channels.value_or(model.signature().outputs);
    own.kernel_width = kernel_width.value_or(own.kernel);
    const int64_t area = own.kernel * own.kernel_width;
    own.initializer =
        start.with_fans(divide_up(x.shape[0], own.groups) * area, own.channels * area);
    return model.conv(own_name, x, own);
  }
};

struct EmbeddingLayer : Layer {
  int64_t width = 16;
  Start start;

  void declare_own(Options& options) override {
    options.add("width", width, "Of each input's embedding.", layer_width);
    start.declare(options);
  }
  bool takes_ids() const override { return true; }
  Value apply(const Scope& model, const std::string& own_name,
              const Operands& operands) const override {
    return model[own_name].embeddings(operands.ids, {width}, start.with_fans(width, width))[0];
  }
};

struct DropoutLayer : Layer {
  double rate = 0.5;

  void declare_own(Options& options) override {
    options.add("rate", rate, "The share that is dropped.", below_one);
  }
  Value apply(const Scope& model, const std::string& /*own_name*/,
              const Operands& operands) const override {
    return model.dropout(model.concat(operands.values), rate);
  }
};

struct PoolLayer : Layer {
  op::Pool pool;
  std::optional<int64_t> stride;

  explicit PoolLayer(bool takes_max) : pool{takes_max, 2, 0} {}
  void declare_own(Options& options) override {
    options.add("kernel", pool.kernel, "The window's height and width.", window);
    options.add("stride", stride, "The step between windows. By default, the kernel.", window);
    options.add("padding", pool.padding, "On each side.", margin);
  }
  void check() const override {
    if (2 * pool.padding > pool.kernel)
      throw OptionError("padding", "this may be at most half the kernel");
  }
  Value apply(const Scope& model, const std::string& /*own_name*/,
              const Operands& operands) const override {
    return model.pool(model.concat(operands.values),
                      {pool.takes_max, pool.kernel, stride.value_or(pool.kernel), pool.padding});
  }
};

struct FoldLayer : Layer {
  int64_t width = 1;
  bool pairs;

  explicit FoldLayer(bool of_pairs) : pairs(of_pairs) {}
  void declare_own(Options& options) override {
    options.add("width", width, "Of a field, and so of the result.", layer_width);
  }
  Value apply(const Scope& model, const std::string& /*own_name*/,
              const Operands& operands) const override {
    return model.fold(model.concat(operands.values), width, {pairs});
  }
};

struct GraphLayer : Layer {
  std::optional<int64_t> width;
  decltype(&gcn_layer) layer;

  explicit GraphLayer(decltype(&gcn_layer) kind) : layer(kind) {}
  void declare_own(Options& options) override { declare_width(options, "width", width); }
  Value apply(const Scope& model, const std::string& own_name,
              const Operands& operands) const override {
    return layer(model, own_name, model.concat(operands.values),
                 width.value_or(model.signature().outputs));
  }
};

// A layer with no options of its own.
struct PlainLayer : Layer {
  using Function = Value (*)(const Scope&, const std::string&, const std::vector<Value>&);
  Function function;

  explicit PlainLayer(Function given, bool with_relu = false) : function(given) {
    if (with_relu) activation_ = Activation::relu;
  }
  Value apply(const Scope& model, const std::string& own_name,
              const Operands& operands) const override {
    return function(model, own_name, operands.values);
  }
};

template <class Type, class... Arguments>
Entry<Layer> entry(TypeName type, Arguments... arguments) {
  return {std::move(type), [=] { return std::make_unique<Type>(arguments...); }};
}

Value join(const Scope& model, const std::string& /*name*/, const std::vector<Value>& values) {
  return model.concat(values);
}

Value normalize(const Scope& model, const std::string& name, const std::vector<Value>& values) {
  return model.batch_norm(name, model.concat(values));
}

template <Value (Scope::*operation)(const Value&) const>
Value unary(const Scope& model, const std::string& /*name*/, const std::vector<Value>& values) {
  return (model.*operation)(model.concat(values));
}

template <Value (Scope::*operation)(const Value&, const Value&) const>
Value in_turn(const Scope& model, const std::string& /*name*/, const std::vector<Value>& values) {
  if (values.size() < 2) throw InputError("it needs two inputs or more");
  Value result = values[0];
  for (const Value& value : std::span(values).subspan(1))
    result = (model.*operation)(result, value);
  return result;
}

}  // namespace

const Catalogue<Layer>& layer_types() {
  static const Catalogue<Layer> catalogue{
      entry<LinearLayer>({"linear", "A dense layer.", {"dense"}}),
      entry<ConvLayer>({"conv", "A convolution over an image.", {"conv2d"}}),
      entry<EmbeddingLayer>(
          {"embedding",
           "A table for each input of ids, side by side. By default, for all of them."}),
      entry<PlainLayer>({"batch_norm", "Batch norm."}, normalize),
      entry<DropoutLayer>({"dropout", "Dropout."}),
      entry<PlainLayer>({"relu", "ReLU, or another `activation`, on its own.", {"activation"}},
                        join, true),
      entry<PoolLayer>({"max_pool", "The largest value in each window."}, true),
      entry<PoolLayer>({"avg_pool", "The mean of each window."}, false),
      entry<PlainLayer>({"global_avg_pool", "The mean of each channel."},
                        unary<&Scope::global_average_pool>),
      entry<PlainLayer>({"flatten", "An image as a vector."}, unary<&Scope::flatten>),
      entry<PlainLayer>({"concat", "Vectors end to end, or images channel after channel."}, join),
      entry<PlainLayer>({"add", "The sum of its inputs."}, in_turn<&Scope::add>),
      entry<PlainLayer>({"multiply", "The product of its inputs. One may be a single number."},
                        in_turn<&Scope::multiply>),
      entry<FoldLayer>({"sum", "Cuts a vector into fields, and sums them."}, false),
      entry<FoldLayer>(
          {"pairs", "Sums the products of all pairs of fields, as a factorisation machine does."},
          true),
      entry<GraphLayer>({"gcn", "A graph convolution."}, gcn_layer),
      entry<GraphLayer>({"sage", "A GraphSAGE layer."}, sage_layer),
  };
  return catalogue;
}

}  // namespace disttrain
