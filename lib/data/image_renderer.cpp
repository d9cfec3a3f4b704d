#include "data/image_renderer.h"

#include <algorithm>

#include "core/simd.h"
#include "image/decode.h"

namespace disttrain {
namespace {

struct Placing {
  bool flipped = false;
  int64_t down = 0;
  int64_t right = 0;
  bool repeats_edges = false;  // or else what comes in from outside is black
};

// `means` and `scales` are as long as a row of the output, which may have more channels than grey.
DISTTRAIN_VECTORIZED void render(PictureView picture, Placing placing, std::span<const float> means,
                                 const float* scales, float* out) {
  const auto [height, width] = picture.size;
  const int64_t length = std::ssize(means);
  const int64_t channels = length / width;
  const bool in_place = !placing.flipped && placing.right == 0 && channels == picture.channels;
  std::vector<int64_t> sources;  // within a row; -1 for black
  for (int64_t column = 0; !in_place && column < width; ++column) {
    const int64_t x = (placing.flipped ? width - 1 - column : column) - placing.right;
    const int64_t nearest = std::clamp<int64_t>(x, 0, width - 1);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const int64_t source = nearest * picture.channels + std::min(channel, picture.channels - 1);
      sources.push_back(x == nearest || placing.repeats_edges ? source : -1);
    }
  }
  std::vector<uint8_t> moved(length);
  for (int64_t y = -placing.down; y < height - placing.down; ++y, out += length) {
    const int64_t nearest = std::clamp<int64_t>(y, 0, height - 1);
    const uint8_t* row = &picture.pixels[nearest * width * picture.channels];
    if (y != nearest && !placing.repeats_edges) {
      std::ranges::fill(moved, 0);
      row = moved.data();
    } else if (!in_place) {
      std::ranges::transform(sources, moved.begin(),
                             [row](int64_t at) { return at < 0 ? uint8_t{0} : row[at]; });
      row = moved.data();
    }
    for (int64_t i = 0; i < length; ++i)
      out[i] = (static_cast<float>(row[i]) - means[i]) * scales[i];
  }
}

// By ITU-R 601's weights, as Pillow does it.
Picture to_grey(PictureView colour) {
  Picture grey{colour.size, 1, std::vector<uint8_t>(colour.size.area())};
  const uint8_t* rgb = colour.pixels.data();
  for (uint8_t& pixel : grey.pixels) {
    pixel =
        static_cast<uint8_t>((19'595 * rgb[0] + 38'470 * rgb[1] + 7'471 * rgb[2] + 0x8000) >> 16);
    rgb += 3;
  }
  return grey;
}

}  // namespace

ImageRenderer::ImageRenderer(const Arrays& fitted, ImageOptions options)
    : options_(std::move(options)) {
  const std::span<const int64_t> stored = fitted.get<int64_t>(fitted.fitted("image_shape"));
  size_ = {options_.image_size.value_or(stored[1]), options_.image_size.value_or(stored[2])};
  for (int64_t x = 0; x < size_.width; ++x) {
    std::ranges::copy(fitted.get<float>(fitted.fitted("pixel_mean")), std::back_inserter(means_));
    for (const float each : fitted.get<float>(fitted.fitted("pixel_std")))
      scales_.push_back(1 / each);
  }
}

Box ImageRenderer::choose_box(Size size, std::optional<Random> random) const {
  return random && options_.augment.resized_crop ? options_.augment.draw_box(size, (*random)[3])
                                                 : options_.centre_box(size, size_);
}

void ImageRenderer::draw(const fs::path& file, std::optional<Random> random, float* out) const {
  const auto choose = [&](Size size) { return choose_box(size, random); };
  place(decode_part(read_text(file, largest_image_file), file, choose, size_).view(), random, out);
}

void ImageRenderer::draw(PictureView picture, std::optional<Random> random, float* out) const {
  const Box box = choose_box(picture.size, random);
  const bool fits = picture.size == size_ && box == Box::around(size_);
  fits ? place(picture, random, out) : place(resample(picture, box, size_).view(), random, out);
}

void ImageRenderer::place(PictureView picture, std::optional<Random> random, float* out) const {
  Placing placing;
  if (random) {
    const Augmentation& augment = options_.augment;
    const int64_t most = augment.translate + augment.pad;
    placing = {.flipped = augment.flip && (*random)[0].below(2) == 1,
               .down = (*random)[1].below(2 * most + 1) - most,
               .right = (*random)[2].below(2 * most + 1) - most,
               .repeats_edges = augment.translate > 0};
  }
  const bool greys = picture.channels == 3 && std::ssize(means_) == size_.width;
  render(greys ? to_grey(picture).view() : picture, placing, means_, scales_.data(), out);
}

}  // namespace disttrain
