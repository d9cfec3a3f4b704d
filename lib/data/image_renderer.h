#pragma once

#include "data/image_options.h"

namespace disttrain {

// From a picture to a model's input: cropped, scaled, augmented and normalised.
class ImageRenderer {
 public:
  // `fitted` is parsed data, or a run's preprocessing.
  ImageRenderer(const Arrays& fitted, ImageOptions options);

  // Channels, height and width.
  Shape shape() const { return {std::ssize(means_) / size_.width, size_.height, size_.width}; }

  // Only training images, which come with their random numbers, are augmented.
  void draw(const fs::path& file, std::optional<Random> random, float* out) const;
  void draw(PictureView picture, std::optional<Random> random, float* out) const;

 private:
  Box choose_box(Size size, std::optional<Random> random) const;
  void place(PictureView picture, std::optional<Random> random, float* out) const;

  ImageOptions options_;
  Size size_;
  std::vector<float> means_;  // for a row of the output
  std::vector<float> scales_;
};

}  // namespace disttrain
