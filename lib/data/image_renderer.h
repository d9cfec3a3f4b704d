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

  // Where a picture goes: as finished values, or else as bytes, neither placed nor normalised.
  struct Canvas {
    float* values = nullptr;
    uint8_t* pixels = nullptr;
  };

  // Only training images, which come with their random numbers, are augmented.
  void draw(const fs::path& file, std::optional<Random> random, Canvas out) const;
  void draw(PictureView picture, std::optional<Random> random, Canvas out) const;

  // What is left to do to such bytes.
  Placing placing(std::optional<Random> random) const;
  std::span<const float> means() const { return std::span(means_).first(shape()[0]); }
  std::span<const float> scales() const { return std::span(scales_).first(shape()[0]); }
  // Whether those bytes are the picture's own.
  bool takes_whole(Size size, int64_t channels) const;

 private:
  Box choose_box(Size size, std::optional<Random> random) const;
  void place(PictureView picture, std::optional<Random> random, Canvas out) const;

  ImageOptions options_;
  Size size_;
  std::vector<float> means_;  // for a row of the output
  std::vector<float> scales_;
};

}  // namespace disttrain
