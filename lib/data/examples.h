#pragma once

#include <memory>
#include <vector>

#include "data/dataset.h"
#include "data/holdout.h"

// Independent samples, each a vector or an image with a label.
namespace disttrain {

struct Augmentation : Configurable {
  bool flip = false;
  int64_t translate = 0;

  void declare(Options& options) override;
};

struct Examples {
  Shape shape{};                  // {features}, or {channels, height, width}
  std::vector<float> features{};  // for vectors
  std::vector<uint8_t> pixels{};  // for images: {count, height, width, channels}
  std::vector<float> labels{};
  int64_t classes = 0;  // 0 for regression
  Splits splits{};
};

// Images are normalised by each channel's mean and deviation in the training part.
void write_examples(Examples examples, const Holdout& holdout, ArrayWriter& arrays);

std::unique_ptr<Dataset> open_examples(const Arrays& arrays, const Augmentation& augmentation);

}  // namespace disttrain
