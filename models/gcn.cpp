#include <optional>

#include "models/catalogue.h"

namespace disttrain {
namespace {

// The two products commute, so neighbours are summed, and sent, on the narrower side.
Value graph_conv(const Scope& model, const std::string& name, const Value& x, int64_t width) {
  if (x.shape[0] <= width) return model.linear(name, model.aggregate(x), {.width = width});
  return model.bias(name, model.aggregate(model.linear(name, x, {.width = width, .bias = false})));
}

// Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks".
class Gcn : public Model {
 public:
  void declare(Options& options) override {
    options.add("hidden", hidden_, "The widths of the hidden layers.", layer_width);
    options.add("dropout", dropout_, "Dropout after each hidden layer.", below_one);
    options.add("input_dropout", input_dropout_, "Dropout on the features. By default, `dropout`.",
                below_one);
  }

  Value build(const Scope& model) const override {
    if (!model.signature().is_graph) throw InputError("it needs a graph");
    Value x = model.dropout(model.feed(0), input_dropout_.value_or(dropout_));
    int layer = 0;
    for (const int64_t width : hidden_) {
      x = graph_conv(model, fmt::format("conv{}", ++layer), x, width);
      x = model.dropout(model.relu(x), dropout_);
    }
    return graph_conv(model, fmt::format("conv{}", ++layer), x, model.signature().outputs);
  }

  Recipe recipe() const override { return {.lr = 0.01, .weight_decay = 2e-4, .epochs = 200}; }

 private:
  std::vector<int64_t> hidden_{16};
  double dropout_ = 0.5;
  std::optional<double> input_dropout_;
};

}  // namespace

std::unique_ptr<Model> make_gcn() { return std::make_unique<Gcn>(); }

}  // namespace disttrain
