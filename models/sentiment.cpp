#include "models/parts.h"

namespace disttrain {
namespace {

class Sentiment : public Model {
 public:
  void declare_own(Options& options) override {
    declare_embedding_dim(options, embedding_dim_);
    tower_.declare(options);
  }

  Value build(const Scope& model) const override {
    if (std::ranges::none_of(model.signature().inputs, &Input::is_bag))
      throw InputError("it needs text");
    const Value x = tower_.build(model, embed_inputs(model, embedding_dim_));
    return model.linear("head", x, {.width = model.signature().outputs});
  }

  Recipe recipe() const override {
    return {.lr = 0.003, .epochs = 5, .patience = 3, .batch_size = 512};
  }

 private:
  int64_t embedding_dim_ = 16;
  Tower tower_{{16}};
};

}  // namespace

std::unique_ptr<Model> make_sentiment() { return std::make_unique<Sentiment>(); }

}  // namespace disttrain
