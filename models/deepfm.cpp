#include "models/parts.h"

namespace disttrain {
namespace {

// Guo et al., "DeepFM: A Factorization-Machine based Neural Network for CTR Prediction".
class DeepFm : public TowerModel {
 public:
  DeepFm() : TowerModel(16, {256, 256}) {}

  Value build(const Scope& model) const override {
    const int64_t outputs = model.signature().outputs;
    const Inputs inputs(model);
    std::vector<Value> embedded;
    std::vector<Value> terms;
    if (!inputs.ids.empty()) {
      // A row has the embedding and then the first-order weights, so that one lookup serves both.
      const std::vector<Value> rows = model.embeddings(inputs.ids, {embedding_dim, outputs});
      const Value pairs = model.fold(rows[0], embedding_dim, {.pairs = true});
      embedded.push_back(rows[0]);
      terms.push_back(model.fold(rows[1], outputs));
      // One sum for all classes would cancel in the softmax, so each weighs the products in its own
      // way.
      terms.push_back(outputs == 1
                          ? model.fold(pairs, 1)
                          : model.linear("pairs", pairs, {.width = outputs, .bias = false}));
    }
    for (const Value& x : inputs.dense)
      terms.push_back(model.linear("linear", x, {.width = outputs, .bias = false}));
    terms.push_back(model.linear("head", tower.build(model, inputs.beside_dense(model, embedded)),
                                 {.width = outputs}));
    return sum(model, terms);
  }

  Recipe recipe() const override { return click_recipe; }
};

}  // namespace

std::unique_ptr<Model> make_deepfm() { return std::make_unique<DeepFm>(); }

}  // namespace disttrain
