#include "models/parts.h"

namespace disttrain {
namespace {

// Cheng et al., "Wide & Deep Learning for Recommender Systems". Crosses are in the wide part alone.
class WideDeep : public TowerModel {
 public:
  WideDeep() : TowerModel(8, {64, 32}) {}

  Value build(const Scope& model) const override {
    const int64_t outputs = model.signature().outputs;
    const Inputs inputs(model);
    std::vector<Value> embedded;
    std::vector<Value> terms;
    if (!inputs.plain_ids.empty()) {
      // A row has the embedding and then the wide weights, so that one lookup serves both.
      const std::vector<Value> rows = model.embeddings(inputs.plain_ids, {embedding_dim, outputs});
      embedded.push_back(rows[0]);
      terms.push_back(model.fold(rows[1], outputs));
    }
    if (!inputs.crosses.empty())
      terms.push_back(model.fold(model.embeddings(inputs.crosses, {outputs})[0], outputs));
    for (const Value& x : inputs.dense)
      terms.push_back(model.linear("wide", x, {.width = outputs, .bias = false}));
    terms.push_back(model.linear("head", tower.build(model, inputs.beside_dense(model, embedded)),
                                 {.width = outputs}));
    return sum(model, terms);
  }

  Recipe recipe() const override { return {.epochs = 5, .patience = 3}; }
};

}  // namespace

std::unique_ptr<Model> make_wide_deep() { return std::make_unique<WideDeep>(); }

}  // namespace disttrain
