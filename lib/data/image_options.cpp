#include "data/image_options.h"

#include <algorithm>
#include <cmath>

namespace disttrain {
namespace {

Box middle_of(Size size, double proportion, double share) {
  const Box all = Box::around(size);
  const double height = share * std::min(all.height, all.width / proportion);
  const double width = share * std::min(all.width, all.height * proportion);
  return {(all.height - height) / 2, (all.width - width) / 2, height, width};
}

}  // namespace

void Augmentation::declare(Options& options) {
  options.add("flip", flip, "Mirrors half of the training images.");
  options.add("translate", translate,
              "Shifts training images by up to this many pixels, repeating their edges.",
              {.max = 1024});
  options.add("pad", pad, "Pads training images with this many black pixels, and crops at random.",
              {.max = 1024});
  options.add("resized_crop", resized_crop,
              "Trains on a random part of each image, 3:4 to 4:3, scaled to the full size.");
  options.add("smallest_area", smallest_area, "The smallest such part, as a share of the image.",
              {.max = 1, .excludes_min = true});
}

void Augmentation::check() const {
  if (translate > 0 && pad > 0)
    throw OptionError("pad", "this is {}: set it to 0 to use translate", pad);
}

Box Augmentation::draw_box(Size size, Random random) const {
  constexpr double widest = 4.0 / 3;
  const Box all = Box::around(size);
  for (int attempt = 0; attempt < 10; ++attempt) {
    const Random draw = random[attempt];
    const double area = all.height * all.width * std::lerp(smallest_area, 1, draw[0].uniform());
    const double proportion = std::pow(widest, 2 * draw[1].uniform() - 1);
    const int64_t height = std::max<int64_t>(1, std::lround(std::sqrt(area / proportion)));
    const int64_t width = std::max<int64_t>(1, std::lround(std::sqrt(area * proportion)));
    if (height > size.height || width > size.width) continue;
    return {static_cast<double>(draw[2].below(size.height - height + 1)),
            static_cast<double>(draw[3].below(size.width - width + 1)), static_cast<double>(height),
            static_cast<double>(width)};
  }
  return middle_of(size, std::clamp(all.width / all.height, 1 / widest, widest), 1);
}

void ImageOptions::declare(Options& options) {
  options.add("image_size", image_size,
              "Scales images to this height and width. By default they keep their size, or if they "
              "differ take a typical one of at most 224.",
              {.min = 1, .max = 4096});
  options.add("centre_crop", centre_crop,
              "Unless it is cropped at random, an image keeps this share of its shorter side.",
              {.max = 1, .excludes_min = true});
  options.add("mean", mean,
              "Each channel's mean, on a scale of 0 to 1. By default, the training part's. With "
              "three, grey images become RGB.",
              {.max = 1});
  options.add("std", deviation, "Likewise, each channel's standard deviation.",
              {.min = 1e-6, .max = 1e3});
  options.add("augment", augment, "Random changes to training images.");
}

void ImageOptions::check() const {
  if (mean.size() != deviation.size()) throw OptionError("std", "give as many as `mean` has");
}

void ImageOptions::prefer(const DataRecipe& recipe) {
  if (recipe.pads_and_flips) {
    augment.flip = true;
    augment.pad = 4;
  }
  if (recipe.imagenet_size == 0) return;
  image_size = recipe.imagenet_size;
  centre_crop = 0.875;
  mean = {0.485, 0.456, 0.406};
  deviation = {0.229, 0.224, 0.225};
  if (recipe.spans_unit_range) mean = deviation = {0.5, 0.5, 0.5};
  augment.flip = true;
  augment.resized_crop = true;
}

Box ImageOptions::centre_box(Size size, Size output) const {
  if (size == output && centre_crop == 1) return Box::around(size);
  const Box wanted = Box::around(output);
  return middle_of(size, wanted.width / wanted.height, centre_crop);
}

}  // namespace disttrain
