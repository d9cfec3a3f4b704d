#include "models/parts.h"

namespace disttrain {
namespace {

constexpr int64_t growth = 32;

// Batch norm and ReLU come before the convolution. Their names end in `suffix`.
Value norm_conv(const Scope& layer, const std::string& suffix, const Value& x, int64_t channels,
                int64_t kernel) {
  const Initializer he = Initializer::kaiming(x.shape[0] * kernel * kernel);
  return layer.conv("conv" + suffix, layer.relu(layer.batch_norm("norm" + suffix, x)),
                    {.channels = channels, .kernel = kernel, .initializer = he});
}

// Huang et al., "Densely Connected Convolutional Networks".
class DenseNet121 : public Model {
 public:
  Value build(const Scope& model) const override {
    const Scope features = model["features"];
    Value x = features.conv("conv0", feed_image(model),
                            {.channels = 2 * growth, .kernel = 7, .stride = 2});
    x = features.relu(features.batch_norm("norm0", x));
    x = features.pool(x, {.takes_max = true, .kernel = 3, .stride = 2, .padding = 1});
    for (const auto& [block, layers] : {std::pair{1, 6}, {2, 12}, {3, 24}, {4, 16}}) {
      for (int number = 1; number <= layers; ++number) {
        const Scope layer = features[fmt::format("denseblock{}.denselayer{}", block, number)];
        x = layer.concat(
            {x, norm_conv(layer, "2", norm_conv(layer, "1", x, 4 * growth, 1), growth, 3)});
      }
      if (block == 4) break;
      const Scope transition = features[fmt::format("transition{}", block)];
      x = transition.pool(norm_conv(transition, "", x, x.shape[0] / 2, 1),
                          {.takes_max = false, .kernel = 2, .stride = 2});
    }
    x = model.global_average_pool(features.relu(features.batch_norm("norm5", x)));
    return model.linear("classifier", x, {.width = model.signature().outputs});
  }

  Recipe recipe() const override { return imagenet_recipe(*this, 224); }
};

}  // namespace

std::unique_ptr<Model> make_densenet121() { return std::make_unique<DenseNet121>(); }

}  // namespace disttrain
