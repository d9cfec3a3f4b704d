#include <algorithm>
#include <cmath>

#include "core/pipeline.h"
#include "core/text.h"
#include "data/id_list.h"
#include "data/images.h"
#include "image/decode.h"

namespace disttrain {
namespace {

constexpr int64_t most_decoded_bytes = 2'000'000'000;

// Exact, so that the order of adding changes nothing.
struct PixelSums {
  std::vector<int64_t> values;
  std::vector<int64_t> squares;
  int64_t count = 0;

  explicit PixelSums(int64_t channels) : values(channels), squares(channels) {}

  // A large image is sampled, so that it weighs little more than a small one.
  void add(PictureView picture) {
    const int64_t step = picture.size.area() / 4096 | 1;
    for (int64_t at = 0; at < picture.size.area(); at += step, ++count) {
      for (int64_t channel = 0; channel < picture.channels; ++channel) {
        const int64_t value = picture.pixels[at * picture.channels + channel];
        values[channel] += value;
        squares[channel] += value * value;
      }
    }
  }
};

// Decodes every file once, so that a corrupt one is found before training starts.
void read_files(ImageCollection& images, PixelSums& sums, ArrayWriter& arrays) {
  const int64_t count = std::ssize(images.files);
  std::optional<Spool<uint8_t>> pixels;
  std::vector<uint64_t> checksums;
  std::vector<int64_t> sides;
  const auto decode = [&](int64_t index) {
    const fs::path path = images.root / images.files[index];
    const std::string content = read_text(path, largest_image_file);
    return std::pair(decode_image(content, path), Checksum::hash(content));
  };
  map_in_order(count, decode, [&](const auto& result) {
    const Picture& picture = result.first;
    const size_t index = checksums.size();
    if (index == 0) images.size = picture.size;
    if (picture.size != images.size) images.size = {};
    if (index == 0 && 3 * images.size.area() * count <= most_decoded_bytes) {
      pixels = arrays.spool<uint8_t>("pixels");
    }
    if (pixels && picture.size == images.size) pixels->append(picture.pixels);
    checksums.push_back(result.second);
    if (images.splits[index] != Split::train) return;
    sums.add(picture.view());
    sides.push_back(std::min(picture.size.height, picture.size.width));
  });
  if (pixels && images.size.area() > 0) return;

  if (images.size.area() == 0 && !sides.empty()) {
    std::ranges::sort(sides);
    const int64_t side = std::min<int64_t>(224, sides[sides.size() / 2]);
    images.size = {side, side};
  }
  std::string names;
  std::vector<int64_t> offsets{0};
  for (const std::string& file : images.files) offsets.push_back(std::ssize(names += file));
  arrays.add_text("files", names);
  arrays.add("files.offsets", std::move(offsets));
  arrays.add("files.checksums", std::move(checksums));
}

// On the scale of 0 to 255.
void write_statistics(const PixelSums& sums, const ImageOptions& options, ArrayWriter& arrays,
                      const Arrays* earlier) {
  std::vector<float> means;
  std::vector<float> deviations;
  if (earlier != nullptr) {
    std::ranges::copy(earlier->get<float>("pixel_mean"), std::back_inserter(means));
    std::ranges::copy(earlier->get<float>("pixel_std"), std::back_inserter(deviations));
  } else if (!options.mean.empty()) {
    for (const double mean : options.mean) means.push_back(static_cast<float>(255 * mean));
    for (const double each : options.deviation)
      deviations.push_back(static_cast<float>(255 * each));
  } else {
    const auto count = static_cast<double>(sums.count);
    for (size_t channel = 0; channel < sums.values.size(); ++channel) {
      const double mean = static_cast<double>(sums.values[channel]) / count;
      const double variance = static_cast<double>(sums.squares[channel]) / count - mean * mean;
      means.push_back(static_cast<float>(mean));
      deviations.push_back(variance > 1e-6 ? static_cast<float>(std::sqrt(variance)) : 1);
    }
  }
  if (sums.values.size() != 1 && sums.values.size() != means.size()) {
    throw OptionError("mean", "there are {}, but the images have {} channels", means.size(),
                      sums.values.size());
  }
  arrays.add("fitted.pixel_mean", std::move(means));
  arrays.add("fitted.pixel_std", std::move(deviations));
}

}  // namespace

void write_images(ImageCollection images, const ImageOptions& options, const Holdout& holdout,
                  ArrayWriter& arrays, const Arrays* earlier) {
  holdout.refuse_columns();
  holdout.draw(images.splits);
  holdout.write(images.splits, arrays);

  const IdRows classes = number_ids(images.classes, class_list, earlier, arrays.remarks());
  if (classes.ids.size() < 2) throw OptionError("path", "the images need at least two classes");
  write_ids(arrays, class_list, classes.ids);
  std::vector<float> labels;
  for (const int32_t label : images.labels)
    labels.push_back(static_cast<float>(classes.rows[label]));
  arrays.add("labels", std::move(labels));

  PixelSums sums(images.channels);
  if (images.files.empty()) {
    const int64_t bytes = images.size.area() * images.channels;
    for (int64_t index = 0; index < std::ssize(images.splits); ++index) {
      if (images.splits[index] != Split::train) continue;
      sums.add(
          {images.size, images.channels, std::span(images.pixels).subspan(index * bytes, bytes)});
    }
    arrays.add("pixels", std::move(images.pixels));
  } else {
    read_files(images, sums, arrays);
  }
  write_statistics(sums, options, arrays, earlier);
  arrays.add("fitted.image_shape", Shape{images.channels, images.size.height, images.size.width});
}

}  // namespace disttrain
