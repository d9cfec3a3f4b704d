#include "models/catalogue.h"

namespace disttrain {

const Catalogue<Model>& models() {
  static const Catalogue<Model> catalogue{
      {{"linear", "Linear or logistic regression, on any data."}, make_linear},
      {{"mlp", "Dense layers with ReLU, on any data."}, make_mlp},
      {{"ncf", "Neural collaborative filtering (NeuMF), on ratings."}, make_ncf},
      {{"gcn", "A graph convolutional network, on a whole graph."}, make_gcn},
      {{"resnet20", "The CIFAR-style ResNet of 20 layers."}, [] { return make_cifar_resnet(20); }},
      {{"resnet32", "The CIFAR-style ResNet of 32 layers."}, [] { return make_cifar_resnet(32); }},
      {{"resnet56", "The CIFAR-style ResNet of 56 layers."}, [] { return make_cifar_resnet(56); }},
  };
  return catalogue;
}

}  // namespace disttrain
