#include "core/text.h"
#include "data/id_list.h"
#include "data/image_renderer.h"
#include "data/images.h"

namespace disttrain {
namespace {

class RawImages : public RawInput {
 public:
  RawImages(ImageCollection images, const ImageOptions& options, const RawRequest& request)
      : images_(std::move(images)), renderer_(request.fitted, options) {
    count_ =
        images_.files.empty() ? std::ssize(images_.pixels) / bytes() : std::ssize(images_.files);
    column_names = {images_.files.empty() ? "index" : "path"};
    for (const std::string& name : request.columns) {
      if (name != column_names[0] && (name != "folder" || images_.files.empty()))
        throw InputError("these images have no column {}: image files have `path` and `folder`",
                         excerpt(name));
      column_names.push_back(name);
    }
    if (!request.needs_labels()) return;
    if (std::ssize(images_.labels) != count_)
      throw InputError("{} has no labels: put the images in a folder for each class",
                       request.path.string());
    const StringIndex classes = read_ids(request.fitted, class_list);
    for (const int32_t label : images_.labels) {
      if (labels_.emplace_back(classes.find(images_.classes[label])) >= 0) continue;
      throw InputError("{}: {} is not a class that the model was trained on", request.path.string(),
                       excerpt(images_.classes[label]));
    }
  }

  int64_t chunks() const override { return divide_up(count_, per_chunk); }

  RawChunk read(int64_t index) const override {
    const int64_t first = index * per_chunk;
    RawChunk chunk;
    chunk.samples = chunk.rows = std::min(per_chunk, count_ - first);
    for (const std::string& name : column_names) {
      TextColumn& column = chunk.columns.emplace_back();
      for (int64_t image = first; image < first + chunk.rows; ++image)
        column.add(text_of(name, image));
    }
    chunk.fill = [this, first](Range range, Batch& batch) {
      fill({first + range.begin, first + range.end}, batch);
    };
    return chunk;
  }

 private:
  static constexpr int64_t per_chunk = 32;

  int64_t bytes() const { return images_.size.area() * images_.channels; }

  std::string text_of(const std::string& column, int64_t image) const {
    if (column == "index") return std::to_string(image);
    const fs::path path = images_.root / images_.files[image];
    return column == "path" ? path : path.parent_path().filename();
  }

  void fill(Range range, Batch& batch) const {
    const int64_t floats = element_count(renderer_.shape());
    batch.samples.assign(range.size(), 0);
    batch.labels.clear();
    batch.inputs.resize(1);
    float* out = batch.inputs[0].allocate(range.size() * floats).data();
    for (int64_t image = range.begin; image < range.end; ++image, out += floats) {
      batch.labels.push_back(labels_.empty() ? no_label : static_cast<float>(labels_[image]));
      if (images_.files.empty()) {
        renderer_.draw({images_.size, images_.channels,
                        std::span(images_.pixels).subspan(image * bytes(), bytes())},
                       std::nullopt, {out});
      } else {
        renderer_.draw(images_.root / images_.files[image], std::nullopt, {out});
      }
    }
  }

  ImageCollection images_;
  ImageRenderer renderer_;
  int64_t count_;
  std::vector<int32_t> labels_;
};

}  // namespace

std::unique_ptr<RawInput> open_raw_images(ImageCollection images, const ImageOptions& options,
                                          const RawRequest& request) {
  const int64_t wanted = request.signature.inputs[0].shape[0];
  if (images.channels != wanted && images.channels != 1 && (images.channels != 3 || wanted != 1)) {
    throw InputError("{} has images of {}, and the model takes {}", request.path.string(),
                     counted(images.channels, "channel"), wanted);
  }
  return std::make_unique<RawImages>(std::move(images), options, request);
}

}  // namespace disttrain
