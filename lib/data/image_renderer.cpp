#include "data/image_renderer.h"

#include <algorithm>

#include "core/simd.h"
#include "image/decode.h"

namespace disttrain {
namespace {

// `means` and `scales` are as long as a row of the output, which may have more channels than grey.
DISTTRAIN_VECTORIZED void render(PictureView picture, Placing placing, std::span<const float> means,
                                 const float* scales, float* out) {
  const auto [height, width] = picture.size;
  const int64_t length = std::ssize(means);
  const int64_t channels = length / width;
  const bool in_place = !placing.flipped && placing.right == 0 && channels == picture.channels;
  std::vector<int64_t> sources;  // within a row; -1 for black
  for (int64_t column = 0; !in_place && column < width; ++column) {
    const int64_t x = placing.source_column(column, width);
    for (int64_t channel = 0; channel < channels; ++channel)
      sources.push_back(x < 0 ? -1
                              : x * picture.channels + std::min(channel, picture.channels - 1));
  }
  std::vector<uint8_t> moved(length);
  for (int64_t line = 0; line < height; ++line, out += length) {
    const int64_t y = placing.source_row(line, height);
    const uint8_t* row = &picture.pixels[std::max<int64_t>(y, 0) * width * picture.channels];
    if (y < 0) {
      std::ranges::fill(moved, 0);
      row = moved.data();
    } else if (!in_place) {
      std::ranges::transform(sources, moved.begin(),
                             [row](int64_t at) { return at < 0 ? uint8_t{0} : row[at]; });
      row = moved.data();
    }
    for (int64_t i = 0; i < length; ++i) out[i] = normalised(row[i], means[i], scales[i]);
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

void ImageRenderer::draw(const fs::path& file, std::optional<Random> random, Canvas out) const {
  const auto choose = [&](Size size) { return choose_box(size, random); };
  place(decode_part(read_text(file, largest_image_file), file, choose, size_).view(), random, out);
}

void ImageRenderer::draw(PictureView picture, std::optional<Random> random, Canvas out) const {
  const Box box = choose_box(picture.size, random);
  const bool fits = picture.size == size_ && box == Box::around(size_);
  fits ? place(picture, random, out) : place(resample(picture, box, size_).view(), random, out);
}

bool ImageRenderer::takes_whole(Size size, int64_t channels) const {
  return size == size_ && channels == shape()[0] && !options_.augment.resized_crop &&
         options_.centre_box(size, size_) == Box::around(size_);
}

Placing ImageRenderer::placing(std::optional<Random> random) const {
  if (!random) return {};
  const Augmentation& augment = options_.augment;
  const int64_t most = augment.translate + augment.pad;
  return {.flipped = augment.flip && (*random)[0].below(2) == 1,
          .down = (*random)[1].below(2 * most + 1) - most,
          .right = (*random)[2].below(2 * most + 1) - most,
          .repeats_edges = augment.translate > 0};
}

void ImageRenderer::place(PictureView picture, std::optional<Random> random, Canvas out) const {
  const int64_t channels = std::ssize(means_) / size_.width;
  if (picture.channels == 3 && channels == 1) return place(to_grey(picture).view(), random, out);
  if (out.values != nullptr)
    return render(picture, placing(random), means_, scales_.data(), out.values);
  if (picture.channels == channels) {
    std::ranges::copy(picture.pixels, out.pixels);
  } else {
    for (const uint8_t grey : picture.pixels) out.pixels = std::fill_n(out.pixels, channels, grey);
  }
}

}  // namespace disttrain
