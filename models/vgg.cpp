#include "models/parts.h"

namespace disttrain {
namespace {

// Simonyan and Zisserman, "Very Deep Convolutional Networks for Large-Scale Image Recognition".
// Layers are numbered as in torchvision, where each ReLU, pooling and dropout has a number too.
class Vgg16 : public Model {
 public:
  void declare_own(Options& options) override {
    options.add("dropout", dropout_, "Dropout in the classifier.", below_one);
  }

  Value build(const Scope& model) const override {
    const Scope features = model["features"];
    Value x = feed_image(model);
    int number = 0;
    for (const auto& [channels, convs] :
         {std::pair{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
      for (int conv = 0; conv < convs; ++conv, number += 2) {
        x = features.relu(features.conv(std::to_string(number), x,
                                        {.channels = channels, .kernel = 3, .bias = true}));
      }
      x = features.pool(x, {.takes_max = true, .kernel = 2, .stride = 2});
      ++number;
    }
    x = model.flatten(model.adaptive_pool(x, 7));
    const auto dense = [&](const char* name, int64_t width) {
      return model["classifier"].linear(name, x,
                                        {.width = width, .initializer = Initializer::normal(0.01)});
    };
    for (const char* name : {"0", "3"}) x = model.dropout(model.relu(dense(name, 4096)), dropout_);
    return dense("6", model.signature().outputs);
  }

  Recipe recipe() const override { return imagenet_recipe(*this, 224, 0.005); }

  std::string own_name(const std::string& name) const override {
    for (const auto& [timm, ours] :
         {std::pair<std::string, std::string>{"pre_logits.fc1.", "classifier.0."},
          {"pre_logits.fc2.", "classifier.3."},
          {"head.fc.", "classifier.6."}}) {
      if (name.starts_with(timm)) return ours + name.substr(timm.size());
    }
    return name;
  }

 private:
  double dropout_ = 0.5;
};

}  // namespace

std::unique_ptr<Model> make_vgg16() { return std::make_unique<Vgg16>(); }

}  // namespace disttrain
