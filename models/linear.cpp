#include "models/parts.h"

namespace disttrain {
namespace {

// A sum of one term an input. An id's term is its own row of weights.
class Linear : public Model {
 public:
  Value build(const Scope& model) const override {
    const int64_t outputs = model.signature().outputs;
    const Inputs inputs(model);
    std::vector<Value> terms;
    for (const Value& x : inputs.dense)
      terms.push_back(model.linear("linear", x, {.width = outputs, .bias = false}));
    if (!inputs.ids.empty())
      terms.push_back(model.fold(model.embeddings(inputs.ids, {outputs})[0], outputs));
    return model.bias("linear", sum(model, terms));
  }

  Recipe recipe() const override { return {.lr = 0.01, .patience = 5}; }
};

}  // namespace

std::unique_ptr<Model> make_linear() { return std::make_unique<Linear>(); }

}  // namespace disttrain
