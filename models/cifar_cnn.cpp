#include "models/parts.h"

namespace disttrain {
namespace {

Value conv_relu(const Scope& model, const char* name, const Value& x, int64_t channels,
                int64_t padding) {
  const Initializer glorot = Initializer::glorot(9 * x.shape[0], 9 * channels);
  return model.relu(model.conv(name, x,
                               {.channels = channels,
                                .kernel = 3,
                                .padding = padding,
                                .bias = true,
                                .initializer = glorot}));
}

// The network of Keras's CIFAR-10 example.
class CifarCnn : public Model {
 public:
  void declare_own(Options& options) override {
    options.add("dropout", dropout_, "After the first block, the second, and the dense layer.",
                below_one);
  }

  void check() const override {
    if (dropout_.size() != 3) throw OptionError("dropout", "give three rates");
  }

  Value build(const Scope& model) const override {
    Value x = feed_image(model);
    for (const int index : {0, 1}) {
      const Scope block = model[fmt::format("block{}", index + 1)];
      x = conv_relu(block, "conv2", conv_relu(block, "conv1", x, 32 << index, 1), 32 << index, 0);
      x = block.dropout(block.pool(x, {.takes_max = true, .kernel = 2, .stride = 2}),
                        dropout_[index]);
    }
    x = model.dropout(model.relu(model.linear("dense", model.flatten(x), {.width = 512})),
                      dropout_[2]);
    return model.linear("head", x, {.width = model.signature().outputs});
  }

  Recipe recipe() const override { return {.schedule = "cosine", .epochs = 20, .batch_size = 64}; }

 private:
  std::vector<double> dropout_{0.25, 0.25, 0.5};
};

}  // namespace

std::unique_ptr<Model> make_cifar_cnn() { return std::make_unique<CifarCnn>(); }

}  // namespace disttrain
