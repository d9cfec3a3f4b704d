#include "models/parts.h"

namespace disttrain {
namespace {

class Mlp : public TowerModel {
 public:
  Mlp() : TowerModel(16, {128, 64}) {}

  Recipe recipe() const override { return {.patience = 5}; }
};

}  // namespace

std::unique_ptr<Model> make_mlp() { return std::make_unique<Mlp>(); }

}  // namespace disttrain
