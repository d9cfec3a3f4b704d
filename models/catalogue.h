#pragma once

#include <memory>

#include "train/model.h"

namespace disttrain {

const Catalogue<Model>& models();

std::unique_ptr<Model> make_cifar_resnet(int depth);
std::unique_ptr<Model> make_gcn();
std::unique_ptr<Model> make_linear();
std::unique_ptr<Model> make_mlp();
std::unique_ptr<Model> make_ncf();

inline constexpr Bounds layer_width{.min = 1, .max = 1e6};

}  // namespace disttrain
