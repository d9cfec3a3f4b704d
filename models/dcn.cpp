#include "models/parts.h"

namespace disttrain {
namespace {

// Wang et al., "Deep & Cross Network for Ad Click Predictions".
class Dcn : public TowerModel {
 public:
  Dcn() : TowerModel(16, {256, 256}) {}

  void declare_own(Options& options) override {
    TowerModel::declare_own(options);
    options.add("cross_layers", cross_layers_,
                "Each raises the degree of the feature crosses by one.", {.min = 1, .max = 100});
  }

  Value build(const Scope& model) const override {
    const Value first = embed_inputs(model, embedding_dim);
    const Scope cross = model["cross"];
    Value x = first;
    for (int layer = 0; layer < cross_layers_; ++layer) {
      const std::string name = std::to_string(layer);
      const Value gain = cross.linear(
          name, x, {.width = 1, .bias = false, .initializer = Initializer::normal(0.01)});
      x = cross.add(cross.bias(name, cross.multiply(first, gain)), x);
    }
    return model.linear("head", model.concat({x, tower.build(model, first)}),
                        {.width = model.signature().outputs});
  }

  Recipe recipe() const override { return click_recipe; }

 private:
  int64_t cross_layers_ = 3;
};

}  // namespace

std::unique_ptr<Model> make_dcn() { return std::make_unique<Dcn>(); }

}  // namespace disttrain
