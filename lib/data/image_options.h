#pragma once

#include "core/random.h"
#include "data/reader.h"
#include "image/picture.h"

namespace disttrain {

// Random changes to training images.
struct Augmentation : Configurable {
  bool flip = false;
  int64_t translate = 0;
  int64_t pad = 0;
  bool resized_crop = false;
  double smallest_area = 0.08;

  void declare(Options& options) override;
  void check() const override;

  // torchvision's RandomResizedCrop.
  Box draw_box(Size size, Random random) const;
};

struct ImageOptions {
  std::optional<int64_t> image_size;
  double centre_crop = 1;
  std::vector<double> mean;
  std::vector<double> deviation;
  Augmentation augment;

  void declare(Options& options);
  void check() const;
  void prefer(const DataRecipe& recipe);
  static Words options_of_open() { return {"image_size", "centre_crop", "augment"}; }

  // The middle of an image, in the proportions of `output`.
  Box centre_box(Size size, Size output) const;
};

}  // namespace disttrain
