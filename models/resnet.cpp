// He et al., "Deep Residual Learning for Image Recognition". Parameter names follow torchvision's.
#include <map>

#include "models/parts.h"

namespace disttrain {
namespace {

using Block = Value (*)(const Scope& block, const Value& x, int64_t width, int64_t stride);

Value add_shortcut(const Scope& block, const Value& x, const Value& y, int64_t stride) {
  if (x.shape == y.shape) return block.relu(block.add(y, x));
  const Scope downsample = block["downsample"];
  const Value projected =
      downsample.conv("0", x, {.channels = y.shape[0], .kernel = 1, .stride = stride});
  return block.relu(block.add(y, downsample.batch_norm("1", projected)));
}

Value basic_block(const Scope& block, const Value& x, int64_t width, int64_t stride) {
  Value y = block.conv("conv1", x, {.channels = width, .kernel = 3, .stride = stride});
  y = block.relu(block.batch_norm("bn1", y));
  y = block.batch_norm("bn2", block.conv("conv2", y, {.channels = width, .kernel = 3}));
  return add_shortcut(block, x, y, stride);
}

Value bottleneck(const Scope& block, const Value& x, int64_t width, int64_t stride) {
  Value y =
      block.relu(block.batch_norm("bn1", block.conv("conv1", x, {.channels = width, .kernel = 1})));
  y = block.conv("conv2", y, {.channels = width, .kernel = 3, .stride = stride});
  y = block.relu(block.batch_norm("bn2", y));
  y = block.batch_norm("bn3", block.conv("conv3", y, {.channels = 4 * width, .kernel = 1}));
  return add_shortcut(block, x, y, stride);
}

// Three stages are the form for small images, whose stem does not shrink them.
class ResNet : public Model {
 public:
  ResNet(Block block, std::vector<int> stages) : block_(block), stages_(std::move(stages)) {}

  Value build(const Scope& model) const override {
    const ConvOptions stem = is_small() ? ConvOptions{.channels = 16, .kernel = 3}
                                        : ConvOptions{.channels = 64, .kernel = 7, .stride = 2};
    Value x = model.relu(model.batch_norm("bn1", model.conv("conv1", feed_image(model), stem)));
    if (!is_small()) x = model.pool(x, {.takes_max = true, .kernel = 3, .stride = 2, .padding = 1});
    for (int stage = 0; stage < std::ssize(stages_); ++stage) {
      const Scope layer = model[fmt::format("layer{}", stage + 1)];
      for (int block = 0; block < stages_[stage]; ++block) {
        x = block_(layer[block], x, stem.channels << stage, stage > 0 && block == 0 ? 2 : 1);
      }
    }
    return model.linear("fc", model.global_average_pool(x), {.width = model.signature().outputs});
  }

  Recipe recipe() const override {
    if (!is_small()) return imagenet_recipe(*this, 224);
    return {.optimizer = "sgd",
            .lr = 0.1,
            .momentum = 0.9,
            .weight_decay = 5e-4,
            .schedule = "cosine",
            .epochs = 30,
            .batch_size = 128,
            .data = {.pads_and_flips = true}};
  }

 private:
  bool is_small() const { return stages_.size() == 3; }

  Block block_;
  std::vector<int> stages_;  // the blocks in each
};

}  // namespace

std::unique_ptr<Model> make_cifar_resnet(int depth) {
  return std::make_unique<ResNet>(basic_block, std::vector(3, (depth - 2) / 6));
}

std::unique_ptr<Model> make_resnet(int depth) {
  const std::map<int, std::vector<int>> stages{{18, {2, 2, 2, 2}},
                                               {34, {3, 4, 6, 3}},
                                               {50, {3, 4, 6, 3}},
                                               {101, {3, 4, 23, 3}},
                                               {152, {3, 8, 36, 3}}};
  return std::make_unique<ResNet>(depth < 50 ? basic_block : bottleneck, stages.at(depth));
}

}  // namespace disttrain
