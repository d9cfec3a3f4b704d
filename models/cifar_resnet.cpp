#include "models/catalogue.h"

namespace disttrain {
namespace {

Value shortcut(const Scope& block, const Value& x, const Value& y, int64_t stride) {
  if (x.shape == y.shape) return x;
  const Scope downsample = block["downsample"];
  return downsample.batch_norm(
      "1", downsample.conv("0", x, {.channels = y.shape[0], .kernel = 1, .stride = stride}));
}

// Parameter names follow torchvision's.
Value basic_block(const Scope& block, const Value& x, int64_t width, int64_t stride) {
  Value y = block.conv("conv1", x, {.channels = width, .kernel = 3, .stride = stride});
  y = block.relu(block.batch_norm("bn1", y));
  y = block.batch_norm("bn2", block.conv("conv2", y, {.channels = width, .kernel = 3}));
  return block.relu(block.add(y, shortcut(block, x, y, stride)));
}

// He et al., "Deep Residual Learning for Image Recognition": three stages for small images.
class CifarResNet : public Model {
 public:
  explicit CifarResNet(int depth) : blocks_((depth - 2) / 6) {}

  void declare(Options& /*options*/) override {}

  Value build(const Scope& model) const override {
    if (model.signature().inputs[0].shape.size() != 3) throw InputError("it needs images");
    Value x = model.conv("conv1", model.feed(0), {.channels = 16, .kernel = 3});
    x = model.relu(model.batch_norm("bn1", x));
    for (int stage = 0; stage < 3; ++stage) {
      const Scope layer = model[fmt::format("layer{}", stage + 1)];
      for (int block = 0; block < blocks_; ++block) {
        x = basic_block(layer[block], x, 16 << stage, stage > 0 && block == 0 ? 2 : 1);
      }
    }
    return model.linear("fc", model.global_average_pool(x), {.width = model.signature().outputs});
  }

  Recipe recipe() const override {
    return {.optimizer = "sgd",
            .lr = 0.1,
            .momentum = 0.9,
            .weight_decay = 5e-4,
            .schedule = "cosine",
            .batch_size = 128};
  }

 private:
  int blocks_;
};

}  // namespace

std::unique_ptr<Model> make_cifar_resnet(int depth) { return std::make_unique<CifarResNet>(depth); }

}  // namespace disttrain
