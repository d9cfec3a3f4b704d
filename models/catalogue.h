#pragma once

#include "train/model.h"

namespace disttrain {

const Catalogue<Model>& models();

std::unique_ptr<Model> make_cifar_cnn();
std::unique_ptr<Model> make_cifar_resnet(int depth);
std::unique_ptr<Model> make_dcn();
std::unique_ptr<Model> make_deep_crossing();
std::unique_ptr<Model> make_deepfm();
std::unique_ptr<Model> make_densenet121();
std::unique_ptr<Model> make_gcn();
std::unique_ptr<Model> make_inception_v3();
std::unique_ptr<Model> make_layers();
std::unique_ptr<Model> make_linear();
std::unique_ptr<Model> make_mlp();
std::unique_ptr<Model> make_ncf();
std::unique_ptr<Model> make_resnet(int depth);
std::unique_ptr<Model> make_sage();
std::unique_ptr<Model> make_sentiment();
std::unique_ptr<Model> make_vgg16();
std::unique_ptr<Model> make_wide_deep();

inline constexpr Bounds layer_width{.min = 1, .max = 1e6};

}  // namespace disttrain
