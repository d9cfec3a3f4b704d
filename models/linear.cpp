#include "models/catalogue.h"

namespace disttrain {
namespace {

class Linear : public Model {
 public:
  void declare(Options& /*options*/) override {}

  // A sum of one term an input. An id's term is its own row of weights.
  Value build(const Scope& model) const override {
    const Signature& data = model.signature();
    const auto term = [&](int index) {
      const Input& input = data.inputs[index];
      if (input.is_id()) return model.embedding(input.name, index, {data.outputs})[0];
      return model.linear("linear", model.flatten(model.feed(index)),
                          {.width = data.outputs, .bias = false});
    };
    Value sum = term(0);
    for (int index = 1; index < std::ssize(data.inputs); ++index) sum = model.add(sum, term(index));
    return model.bias("linear", sum);
  }

  Recipe recipe() const override { return {.lr = 0.01}; }
};

}  // namespace

std::unique_ptr<Model> make_linear() { return std::make_unique<Linear>(); }

}  // namespace disttrain
