#include "models/parts.h"

namespace disttrain {
namespace {

// Shan et al., "Deep Crossing: Web-Scale Modeling without Manually Crafted Combinatorial Features".
class DeepCrossing : public Model {
 public:
  void declare_own(Options& options) override {
    declare_embedding_dim(options, embedding_dim_);
    options.add("hidden", hidden_, "The inner width of each residual block.", layer_width);
    options.add("dropout", dropout_, "Dropout within each block.", below_one);
  }

  Value build(const Scope& model) const override {
    Value x = embed_inputs(model, embedding_dim_);
    for (int index = 0; index < std::ssize(hidden_); ++index) {
      const Scope block = model["blocks"][index];
      const Value inner =
          block.dropout(block.relu(block.linear("fc1", x, {.width = hidden_[index]})), dropout_);
      x = block.relu(block.add(x, block.linear("fc2", inner, {.width = x.shape[0]})));
    }
    return model.linear("head", x, {.width = model.signature().outputs});
  }

  Recipe recipe() const override { return click_recipe; }

 private:
  int64_t embedding_dim_ = 16;
  std::vector<int64_t> hidden_{128, 128};
  double dropout_ = 0;
};

}  // namespace

std::unique_ptr<Model> make_deep_crossing() { return std::make_unique<DeepCrossing>(); }

}  // namespace disttrain
