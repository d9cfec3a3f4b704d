#include "models/catalogue.h"

namespace disttrain {
namespace {

class Mlp : public Model {
 public:
  void declare(Options& options) override {
    options.add("hidden", hidden_, "The widths of the hidden layers.", layer_width);
    options.add("dropout", dropout_, "Dropout after each hidden layer.", below_one);
    options.add("batch_norm", batch_norm_, "Batch norm before each ReLU.");
    options.add("embedding_dim", embedding_dim_, "The width that ids are embedded in.",
                layer_width);
  }

  Value build(const Scope& model) const override {
    const Signature& data = model.signature();
    std::vector<Value> parts;
    for (int index = 0; index < std::ssize(data.inputs); ++index) {
      const Input& input = data.inputs[index];
      parts.push_back(input.is_id() ? model.embedding(input.name, index, {embedding_dim_})[0]
                                    : model.flatten(model.feed(index)));
    }
    Value x = model.concat(parts);
    for (int layer = 0; layer < std::ssize(hidden_); ++layer) {
      const std::string name = std::to_string(layer);
      x = model["hidden"].linear(name, x, {.width = hidden_[layer], .bias = !batch_norm_});
      if (batch_norm_) x = model["norm"].batch_norm(name, x);
      x = model.dropout(model.relu(x), dropout_);
    }
    return model.linear("head", x, {.width = data.outputs});
  }

 private:
  std::vector<int64_t> hidden_{128, 64};
  double dropout_ = 0;
  bool batch_norm_ = false;
  int64_t embedding_dim_ = 16;
};

}  // namespace

std::unique_ptr<Model> make_mlp() { return std::make_unique<Mlp>(); }

}  // namespace disttrain
