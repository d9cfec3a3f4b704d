#include "models/parts.h"

namespace disttrain {
namespace {

// One unit of a branch: the end of its name, and its convolution.
using Step = std::pair<const char*, ConvOptions>;

constexpr op::Pool smoothing{.takes_max = false, .kernel = 3, .stride = 1, .padding = 1};
constexpr op::Pool halving{.takes_max = true, .kernel = 3, .stride = 2};

ConvOptions same(int64_t channels, int64_t height = 1, int64_t width = 1) {
  return {.channels = channels, .kernel = height, .kernel_width = width};
}

ConvOptions valid(int64_t channels, int64_t stride) {
  return {.channels = channels, .kernel = 3, .stride = stride, .padding = 0};
}

// Convolutions in turn, each with batch norm and ReLU.
Value chain(const Scope& block, const std::string& name, Value x,
            std::initializer_list<Step> steps) {
  for (const auto& [suffix, conv] : steps) {
    const Scope unit = block[name + suffix];
    x = unit.relu(unit.batch_norm("bn", unit.conv("conv", x, conv), /*eps=*/1e-3));
  }
  return x;
}

Value block_a(const Scope& block, const Value& x, int64_t pooled) {
  return block.concat(
      {chain(block, "branch1x1", x, {{"", same(64)}}),
       chain(block, "branch5x5", x, {{"_1", same(48)}, {"_2", same(64, 5, 5)}}),
       chain(block, "branch3x3dbl", x,
             {{"_1", same(64)}, {"_2", same(96, 3, 3)}, {"_3", same(96, 3, 3)}}),
       chain(block, "branch_pool", block.pool(x, smoothing), {{"", same(pooled)}})});
}

Value block_b(const Scope& block, const Value& x) {
  return block.concat({chain(block, "branch3x3", x, {{"", valid(384, 2)}}),
                       chain(block, "branch3x3dbl", x,
                             {{"_1", same(64)}, {"_2", same(96, 3, 3)}, {"_3", valid(96, 2)}}),
                       block.pool(x, halving)});
}

Value block_c(const Scope& block, const Value& x, int64_t inner) {
  return block.concat(
      {chain(block, "branch1x1", x, {{"", same(192)}}),
       chain(block, "branch7x7", x,
             {{"_1", same(inner)}, {"_2", same(inner, 1, 7)}, {"_3", same(192, 7, 1)}}),
       chain(block, "branch7x7dbl", x,
             {{"_1", same(inner)},
              {"_2", same(inner, 7, 1)},
              {"_3", same(inner, 1, 7)},
              {"_4", same(inner, 7, 1)},
              {"_5", same(192, 1, 7)}}),
       chain(block, "branch_pool", block.pool(x, smoothing), {{"", same(192)}})});
}

Value block_d(const Scope& block, const Value& x) {
  return block.concat({chain(block, "branch3x3", x, {{"_1", same(192)}, {"_2", valid(320, 2)}}),
                       chain(block, "branch7x7x3", x,
                             {{"_1", same(192)},
                              {"_2", same(192, 1, 7)},
                              {"_3", same(192, 7, 1)},
                              {"_4", valid(192, 2)}}),
                       block.pool(x, halving)});
}

Value block_e(const Scope& block, const Value& x) {
  const Value single = chain(block, "branch3x3", x, {{"_1", same(384)}});
  const Value twice = chain(block, "branch3x3dbl", x, {{"_1", same(448)}, {"_2", same(384, 3, 3)}});
  return block.concat({chain(block, "branch1x1", x, {{"", same(320)}}),
                       chain(block, "branch3x3", single, {{"_2a", same(384, 1, 3)}}),
                       chain(block, "branch3x3", single, {{"_2b", same(384, 3, 1)}}),
                       chain(block, "branch3x3dbl", twice, {{"_3a", same(384, 1, 3)}}),
                       chain(block, "branch3x3dbl", twice, {{"_3b", same(384, 3, 1)}}),
                       chain(block, "branch_pool", block.pool(x, smoothing), {{"", same(192)}})});
}

// Szegedy et al., "Rethinking the Inception Architecture for Computer Vision".
class InceptionV3 : public Model {
 public:
  void declare_own(Options& options) override {
    options.add("dropout", dropout_, "Dropout before the last layer.", below_one);
  }

  Value build(const Scope& model) const override {
    Value x =
        chain(model, "Conv2d_", feed_image(model),
              {{"1a_3x3", valid(32, 2)}, {"2a_3x3", valid(32, 1)}, {"2b_3x3", same(64, 3, 3)}});
    x = chain(model, "Conv2d_", model.pool(x, halving),
              {{"3b_1x1", same(80)}, {"4a_3x3", valid(192, 1)}});
    x = block_a(model["Mixed_5b"], model.pool(x, halving), 32);
    for (const char* name : {"Mixed_5c", "Mixed_5d"}) x = block_a(model[name], x, 64);
    x = block_b(model["Mixed_6a"], x);
    for (const auto& [name, inner] :
         {std::pair{"Mixed_6b", 128}, {"Mixed_6c", 160}, {"Mixed_6d", 160}, {"Mixed_6e", 192}}) {
      x = block_c(model[name], x, inner);
    }
    x = block_d(model["Mixed_7a"], x);
    for (const char* name : {"Mixed_7b", "Mixed_7c"}) x = block_e(model[name], x);
    x = model.dropout(model.global_average_pool(x), dropout_);
    return model.linear("fc", x, {.width = model.signature().outputs});
  }

  // Its published weights, torchvision's and timm's, all expect pixels from -1 to 1.
  Recipe recipe() const override {
    Recipe made = imagenet_recipe(*this, 299);
    made.data.spans_unit_range = true;
    return made;
  }

  std::string own_name(const std::string& name) const override {
    return name.starts_with("AuxLogits.") ? "" : name;
  }

 private:
  double dropout_ = 0.5;
};

}  // namespace

std::unique_ptr<Model> make_inception_v3() { return std::make_unique<InceptionV3>(); }

}  // namespace disttrain
