#include "data/examples.h"

#include <algorithm>
#include <cmath>

namespace disttrain {
namespace {

void write_pixel_statistics(const Examples& examples, ArrayWriter& arrays) {
  const int64_t channels = examples.shape[0];
  const int64_t size = element_count(examples.shape);
  const int64_t per_channel = std::ssize(examples.splits.train) * (size / channels);
  std::vector<float> means;
  std::vector<float> deviations;
  for (int64_t channel = 0; channel < channels; ++channel) {
    int64_t sum = 0;
    int64_t squares = 0;
    for (const int64_t row : examples.splits.train) {
      for (int64_t at = channel; at < size; at += channels) {
        const int64_t pixel = examples.pixels[row * size + at];
        sum += pixel;
        squares += pixel * pixel;
      }
    }
    const auto count = static_cast<double>(per_channel);
    const double mean = static_cast<double>(sum) / count;
    const double variance = static_cast<double>(squares) / count - mean * mean;
    means.push_back(static_cast<float>(mean));
    deviations.push_back(variance > 1e-6 ? static_cast<float>(std::sqrt(variance)) : 1);
  }
  arrays.add("fitted.pixel_mean", std::move(means));
  arrays.add("fitted.pixel_std", std::move(deviations));
}

class ExampleSet : public Dataset {
 public:
  ExampleSet(const Arrays& arrays, Augmentation augmentation)
      : arrays_(arrays),
        shape_(arrays.get<int64_t>("shape").begin(), arrays.get<int64_t>("shape").end()),
        features_(arrays.get<float>("features")),
        pixels_(arrays.get<uint8_t>("pixels")),
        labels_(arrays.get<float>("labels")),
        augmentation_(std::move(augmentation)) {
    if (!is_image()) return;
    means_ = arrays.get<float>("fitted.pixel_mean");
    for (const float deviation : arrays.get<float>("fitted.pixel_std")) {
      scales_.push_back(1 / deviation);
    }
  }

  Signature signature() const override {
    std::vector<Input> inputs{{is_image() ? "image" : "features", shape_}};
    const int64_t classes = arrays_.count("classes");
    return classes == 0 ? Signature{.inputs = inputs} : Signature::classifying(inputs, classes);
  }

  int64_t size(Split split) const override { return std::ssize(rows_of(split)); }

  void fill(const BatchRequest& request, Batch& batch) const override {
    const std::span<const int64_t> rows = rows_of(request.split);
    request.samples_at(request.share(), std::ssize(rows), batch.samples);
    const int64_t width = element_count(shape_);
    batch.inputs.resize(1);
    float* out = batch.inputs[0].allocate(std::ssize(batch.samples) * width).data();
    batch.labels.clear();
    const Random random = request.random["augment"];
    for (int64_t& sample : batch.samples) {
      sample = rows[sample];
      batch.labels.push_back(labels_[sample]);
      if (is_image()) {
        const View view = request.split == Split::train ? draw_view(random[sample]) : View{};
        render(&pixels_[sample * width], view, out);
      } else {
        std::copy_n(&features_[sample * width], width, out);
      }
      out += width;
    }
  }

 private:
  struct View {
    bool flipped = false;
    int64_t down = 0;
    int64_t right = 0;
  };

  bool is_image() const { return shape_.size() == 3; }

  std::span<const int64_t> rows_of(Split split) const {
    return arrays_.get<int64_t>(split_array(split));
  }

  View draw_view(Random random) const {
    const int64_t most = augmentation_.translate;
    return {augmentation_.flip && random[0].below(2) == 1, random[1].below(2 * most + 1) - most,
            random[2].below(2 * most + 1) - most};
  }

  // What is shifted in from outside the image is black.
  void render(const uint8_t* image, View view, float* out) const {
    const int64_t channels = shape_[0];
    const int64_t height = shape_[1];
    const int64_t width = shape_[2];
    for (int64_t y = -view.down; y < height - view.down; ++y) {
      for (int64_t column = 0; column < width; ++column) {
        const int64_t x = (view.flipped ? width - 1 - column : column) - view.right;
        const bool inside = y >= 0 && y < height && x >= 0 && x < width;
        for (int64_t c = 0; c < channels; ++c) {
          const float pixel =
              inside ? static_cast<float>(image[(y * width + x) * channels + c]) : 0;
          *out++ = (pixel - means_[c]) * scales_[c];
        }
      }
    }
  }

  const Arrays& arrays_;
  Shape shape_;
  std::span<const float> features_;
  std::span<const uint8_t> pixels_;
  std::span<const float> labels_;
  std::span<const float> means_;
  std::vector<float> scales_;
  Augmentation augmentation_;
};

}  // namespace

void Augmentation::declare(Options& options) {
  options.add("flip", flip, "Mirrors half of the training images.");
  options.add("translate", translate, "Shifts training images by up to this many pixels.",
              {.max = 1024});
}

void write_examples(Examples examples, const Holdout& holdout, ArrayWriter& arrays) {
  examples.splits.apply(holdout);
  examples.splits.write(arrays);
  if (examples.shape.size() == 3) write_pixel_statistics(examples, arrays);
  arrays.add_count("classes", examples.classes);
  arrays.add("shape", std::move(examples.shape));
  arrays.add("features", std::move(examples.features));
  arrays.add("pixels", std::move(examples.pixels));
  arrays.add("labels", std::move(examples.labels));
}

std::unique_ptr<Dataset> open_examples(const Arrays& arrays, const Augmentation& augmentation) {
  return std::make_unique<ExampleSet>(arrays, augmentation);
}

}  // namespace disttrain
