#include "models/parts.h"

namespace disttrain {
namespace {

class Sentiment : public TowerModel {
 public:
  Sentiment() : TowerModel(16, {16}) {}

  Value build(const Scope& model) const override {
    if (std::ranges::none_of(model.signature().inputs, &Input::is_bag))
      throw InputError("it needs text");
    return TowerModel::build(model);
  }

  Recipe recipe() const override {
    return {.lr = 0.003, .epochs = 5, .patience = 3, .batch_size = 512};
  }
};

}  // namespace

std::unique_ptr<Model> make_sentiment() { return std::make_unique<Sentiment>(); }

}  // namespace disttrain
