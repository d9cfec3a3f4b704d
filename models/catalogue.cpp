#include "models/catalogue.h"

namespace disttrain {

const Catalogue<Model>& models() {
  static const Catalogue<Model> catalogue{
      {{"linear", "Linear or logistic regression, on any data."}, make_linear},
      {{"mlp", "Dense layers with ReLU, on any data."}, make_mlp},
      {{"ncf", "Neural collaborative filtering (NeuMF), on ratings."}, make_ncf},
      {{"wide_deep", "A linear model with the table's crosses, beside an MLP."}, make_wide_deep},
      {{"deepfm", "A factorisation machine beside an MLP, on a table."}, make_deepfm},
      {{"dcn", "A deep and cross network, on a table."}, make_dcn},
      {{"deep_crossing", "Residual blocks over a table's embeddings."}, make_deep_crossing},
      {{"gcn", "A graph convolutional network."}, make_gcn},
      {{"sage", "GraphSAGE, with the mean of the neighbours."}, make_sage},
      {{"sentiment", "The mean of a text's word embeddings, then an MLP."}, make_sentiment},
      {{"cifar_cnn", "Four convolutions and a dense layer, for small images."}, make_cifar_cnn},
      {{"resnet20", "The CIFAR-style ResNet of 20 layers."}, [] { return make_cifar_resnet(20); }},
      {{"resnet32", "The CIFAR-style ResNet of 32 layers."}, [] { return make_cifar_resnet(32); }},
      {{"resnet56", "The CIFAR-style ResNet of 56 layers."}, [] { return make_cifar_resnet(56); }},
      {{"resnet18", "torchvision's ResNet-18."}, [] { return make_resnet(18); }},
      {{"resnet34", "torchvision's ResNet-34."}, [] { return make_resnet(34); }},
      {{"resnet50", "torchvision's ResNet-50."}, [] { return make_resnet(50); }},
      {{"resnet101", "torchvision's ResNet-101."}, [] { return make_resnet(101); }},
      {{"resnet152", "torchvision's ResNet-152."}, [] { return make_resnet(152); }},
      {{"vgg16", "torchvision's VGG-16."}, make_vgg16},
      {{"densenet121", "torchvision's DenseNet-121."}, make_densenet121},
      {{"inception_v3", "torchvision's Inception-v3, without its auxiliary head."},
       make_inception_v3},
      {{"layers", "Your own network."}, make_layers},
  };
  return catalogue;
}

}  // namespace disttrain
