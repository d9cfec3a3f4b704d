#include "data/images.h"

#include <algorithm>

#include "core/pipeline.h"
#include "data/id_list.h"
#include "data/image_renderer.h"

namespace disttrain {
namespace {

constexpr int64_t largest_on_gpu = 1 << 30;

class ImageSet : public Dataset {
 public:
  ImageSet(const Arrays& arrays, const ImageOptions& options, fs::path root)
      : arrays_(arrays),
        renderer_(arrays, options),
        root_(std::move(root)),
        stored_(arrays.get<int64_t>("fitted.image_shape")),
        labels_(arrays.get<float>("labels")),
        pixels_(arrays.has("files") ? std::span<const uint8_t>() : arrays.get<uint8_t>("pixels")),
        goes_whole_(!pixels_.empty() && std::ssize(pixels_) <= largest_on_gpu &&
                    renderer_.takes_whole({stored_[1], stored_[2]}, stored_[0])) {}

  Signature signature() const override {
    return Signature::of({{"image", renderer_.shape()}}, count_ids(arrays_, class_list));
  }

  int64_t size(Split split) const override { return std::ssize(samples_of(arrays_, split)); }

  void fill(const BatchRequest& request, Batch& batch) const override {
    request.pick(request.share(), samples_of(arrays_, request.split), batch.samples);
    batch.labels.clear();
    for (const int64_t sample : batch.samples) batch.labels.push_back(labels_[sample]);
    batch.inputs.resize(1);
    Column& column = batch.inputs[0];
    const auto random_of = [&request, random = request.random["augment"]](int64_t sample) {
      return request.split == Split::train ? std::optional(random[sample]) : std::nullopt;
    };
    const int64_t size = element_count(renderer_.shape());
    Pictures& pictures = column.pictures;
    if (request.leaves_pictures) {
      pictures.means = renderer_.means();
      pictures.scales = renderer_.scales();
      pictures.picks.clear();
      for (const int64_t sample : batch.samples) {
        pictures.picks.push_back({goes_whole_ ? sample : std::ssize(pictures.picks),
                                  renderer_.placing(random_of(sample))});
      }
      pictures.storage.resize(goes_whole_ ? 0 : batch.rows() * size);
      pictures.pixels = goes_whole_ ? pixels_ : pictures.storage;
      if (goes_whole_) return;
    }
    float* values = request.leaves_pictures ? nullptr : column.allocate(batch.rows() * size).data();

    // Threads are started for this, so each task is worth a millisecond or so.
    const int64_t per_task = pixels_.empty() ? 1 : divide_up(1 << 20, size);
    for_each_task(divide_up(batch.rows(), per_task), [&](int64_t task) {
      for (int64_t row = task * per_task; row < std::min(batch.rows(), (task + 1) * per_task);
           ++row) {
        using Canvas = ImageRenderer::Canvas;
        draw(batch.samples[row], random_of(batch.samples[row]),
             request.leaves_pictures ? Canvas{.pixels = &pictures.storage[row * size]}
                                     : Canvas{values + row * size});
      }
    });
  }

 private:
  void draw(int64_t sample, std::optional<Random> random, ImageRenderer::Canvas out) const {
    if (pixels_.empty()) {
      const std::span<const int64_t> offsets = arrays_.get<int64_t>("files.offsets");
      return renderer_.draw(root_ / arrays_.text("files").substr(
                                        offsets[sample], offsets[sample + 1] - offsets[sample]),
                            random, out);
    }
    const int64_t bytes = element_count(stored_);
    renderer_.draw({{stored_[1], stored_[2]}, stored_[0], pixels_.subspan(sample * bytes, bytes)},
                   random, out);
  }

  const Arrays& arrays_;
  ImageRenderer renderer_;
  fs::path root_;
  std::span<const int64_t> stored_;  // channels, height and width
  std::span<const float> labels_;
  std::span<const uint8_t> pixels_;
  bool goes_whole_;  // to a GPU, which then picks from it
};

}  // namespace

std::unique_ptr<Dataset> open_images(const Arrays& arrays, const ImageOptions& options,
                                     const fs::path& root) {
  return std::make_unique<ImageSet>(arrays, options, root);
}

}  // namespace disttrain
