#include "data/images.h"

#include <algorithm>

#include "core/pipeline.h"
#include "core/simd.h"
#include "data/id_list.h"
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

class ImageSet : public Dataset {
 public:
  ImageSet(const Arrays& arrays, ImageOptions options, fs::path root)
      : arrays_(arrays),
        options_(std::move(options)),
        root_(std::move(root)),
        stored_(arrays.get<int64_t>("fitted.image_shape")),
        size_{options_.image_size.value_or(stored_[1]), options_.image_size.value_or(stored_[2])},
        labels_(arrays.get<float>("labels")),
        pixels_(arrays.has("files") ? std::span<const uint8_t>() : arrays.get<uint8_t>("pixels")) {
    for (int64_t x = 0; x < size_.width; ++x) {
      std::ranges::copy(arrays.get<float>("fitted.pixel_mean"), std::back_inserter(means_));
      for (const float each : arrays.get<float>("fitted.pixel_std")) scales_.push_back(1 / each);
    }
  }

  Signature signature() const override {
    const Shape shape{std::ssize(means_) / size_.width, size_.height, size_.width};
    return Signature::of({{"image", shape}}, count_ids(arrays_, class_list));
  }

  int64_t size(Split split) const override { return std::ssize(samples_of(split)); }

  void fill(const BatchRequest& request, Batch& batch) const override {
    request.pick(request.share(), samples_of(request.split), batch.samples);
    batch.labels.clear();
    for (const int64_t sample : batch.samples) batch.labels.push_back(labels_[sample]);
    const int64_t floats = size_.height * std::ssize(means_);
    batch.inputs.resize(1);
    float* out = batch.inputs[0].allocate(batch.rows() * floats).data();

    // Threads are started for this, so each task is worth a millisecond or so.
    const int64_t per_task = pixels_.empty() ? 1 : divide_up(1 << 20, floats);
    const Augmentation none;
    const Augmentation& augment = request.split == Split::train ? options_.augment : none;
    const Random random = request.random["augment"];
    for_each_task(divide_up(batch.rows(), per_task), [&](int64_t task) {
      for (int64_t row = task * per_task; row < std::min(batch.rows(), (task + 1) * per_task);
           ++row) {
        draw(batch.samples[row], augment, random[batch.samples[row]], out + row * floats);
      }
    });
  }

 private:
  std::span<const int64_t> samples_of(Split split) const {
    return arrays_.get<int64_t>(split_array(split));
  }

  void draw(int64_t sample, const Augmentation& augment, Random random, float* out) const {
    const auto choose = [&](Size size) {
      return augment.resized_crop ? augment.draw_box(size, random[3])
                                  : options_.centre_box(size, size_);
    };
    Picture made;
    PictureView picture{};
    if (pixels_.empty()) {
      const std::span<const int64_t> offsets = arrays_.get<int64_t>("files.offsets");
      const fs::path path = root_ / arrays_.text("files").substr(
                                        offsets[sample], offsets[sample + 1] - offsets[sample]);
      made = decode_part(read_text(path, largest_image_file), path, choose, size_);
    } else {
      const int64_t bytes = element_count(stored_);
      picture = {{stored_[1], stored_[2]}, stored_[0], pixels_.subspan(sample * bytes, bytes)};
      const Box box = choose(picture.size);
      if (picture.size != size_ || box != Box::around(size_)) made = resample(picture, box, size_);
    }
    const int64_t most = augment.translate + augment.pad;
    render(made.pixels.empty() ? picture : made.view(),
           {.flipped = augment.flip && random[0].below(2) == 1,
            .down = random[1].below(2 * most + 1) - most,
            .right = random[2].below(2 * most + 1) - most,
            .repeats_edges = augment.translate > 0},
           means_, scales_.data(), out);
  }

  const Arrays& arrays_;
  ImageOptions options_;
  fs::path root_;
  std::span<const int64_t> stored_;  // channels, height and width
  Size size_;
  std::span<const float> labels_;
  std::span<const uint8_t> pixels_;
  std::vector<float> means_;
  std::vector<float> scales_;
};

}  // namespace

std::unique_ptr<Dataset> open_images(const Arrays& arrays, const ImageOptions& options,
                                     const fs::path& root) {
  return std::make_unique<ImageSet>(arrays, options, root);
}

}  // namespace disttrain
