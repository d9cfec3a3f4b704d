#include "models/catalogue.h"

namespace disttrain {
namespace {

// He et al., "Neural Collaborative Filtering": matrix factorisation beside an MLP.
class Ncf : public Model {
 public:
  void declare_own(Options& options) override {
    options.add("factors", factors_, "The width of the factorisation.", layer_width);
    options.add(
        "layers", layers_,
        "The MLP's widths. The first is its input, half from the user and half from the item.",
        layer_width);
    options.add("dropout", dropout_, "Dropout after each layer of the MLP.", below_one);
  }

  void check() const override {
    if (layers_.empty() || layers_[0] % 2 != 0) {
      throw OptionError("layers", "the first width must be even: the user and the item share it");
    }
  }

  Value build(const Scope& model) const override {
    if (model.signature().task != Task::ranking) throw InputError("it needs users and items");
    // A row has the factors and then the MLP's input, so that one lookup serves both.
    const std::vector<Value> user = model.embeddings({0}, {factors_, layers_[0] / 2});
    const std::vector<Value> item = model.embeddings({1}, {factors_, layers_[0] / 2});
    Value deep = model.concat({user[1], item[1]});
    for (size_t layer = 1; layer < layers_.size(); ++layer) {
      deep = model["tower"].linear(std::to_string(layer - 1), deep, {.width = layers_[layer]});
      deep = model.dropout(model.relu(deep), dropout_);
    }
    return model.linear("head", model.concat({model.multiply(user[0], item[0]), deep}),
                        {.width = 1});
  }

  Recipe recipe() const override { return {.lr = 0.002, .batch_size = 2048}; }

 private:
  int64_t factors_ = 8;
  std::vector<int64_t> layers_{64, 32, 16, 8};
  double dropout_ = 0;
};

}  // namespace

std::unique_ptr<Model> make_ncf() { return std::make_unique<Ncf>(); }

}  // namespace disttrain
