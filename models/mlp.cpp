#include "models/parts.h"

namespace disttrain {
namespace {

class Mlp : public Model {
 public:
  void declare_own(Options& options) override {
    tower_.declare(options);
    declare_embedding_dim(options, embedding_dim_);
  }

  Value build(const Scope& model) const override {
    const Value x = tower_.build(model, embed_inputs(model, embedding_dim_));
    return model.linear("head", x, {.width = model.signature().outputs});
  }

  Recipe recipe() const override { return {.patience = 5}; }

 private:
  Tower tower_{{128, 64}};
  int64_t embedding_dim_ = 16;
};

}  // namespace

std::unique_ptr<Model> make_mlp() { return std::make_unique<Mlp>(); }

}  // namespace disttrain
