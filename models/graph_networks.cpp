#include "models/parts.h"

namespace disttrain {
namespace {

class GraphNetwork : public Model {
 public:
  using Layer = Value (*)(const Scope&, const std::string&, const Value&, int64_t);

  GraphNetwork(Layer layer, int64_t width, Recipe recipe)
      : layer_(layer), recipe_(recipe), hidden_{width} {}

  void declare_own(Options& options) override {
    options.add("hidden", hidden_, "The widths of the hidden layers.", layer_width);
    options.add("dropout", dropout_, "Dropout after each hidden layer.", below_one);
    options.add("input_dropout", input_dropout_, "Dropout on the features. By default, `dropout`.",
                below_one);
    declare_embedding_dim(options, embedding_dim_);
  }

  Value build(const Scope& model) const override {
    if (!model.signature().is_graph) throw InputError("it needs a graph");
    Value x = model.dropout(embed_inputs(model, embedding_dim_), input_dropout_.value_or(dropout_));
    int layer = 0;
    for (const int64_t width : hidden_) {
      x = layer_(model, fmt::format("conv{}", ++layer), x, width);
      x = model.dropout(model.relu(x), dropout_);
    }
    return layer_(model, fmt::format("conv{}", ++layer), x, model.signature().outputs);
  }

  Recipe recipe() const override {
    Recipe made = recipe_;
    made.data.hops = std::ssize(hidden_) + 1;
    return made;
  }

 private:
  Layer layer_;
  Recipe recipe_;
  std::vector<int64_t> hidden_;
  double dropout_ = 0.5;
  std::optional<double> input_dropout_;
  int64_t embedding_dim_ = 16;
};

}  // namespace

// Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks".
std::unique_ptr<Model> make_gcn() {
  return std::make_unique<GraphNetwork>(
      gcn_layer, 16, Recipe{.lr = 0.01, .weight_decay = 2e-4, .epochs = 200, .batch_size = 512});
}

// Hamilton et al., "Inductive Representation Learning on Large Graphs".
std::unique_ptr<Model> make_sage() {
  return std::make_unique<GraphNetwork>(sage_layer, 64,
                                        Recipe{.lr = 0.005,
                                               .weight_decay = 2e-4,
                                               .epochs = 30,
                                               .patience = 10,
                                               .batch_size = 512,
                                               .data = {.samples_neighbours = true}});
}

}  // namespace disttrain
