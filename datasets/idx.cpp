#include <endian.h>

#include <algorithm>
#include <array>

#include "data/examples.h"
#include "datasets/catalogue.h"
#include "datasets/source_file.h"

namespace disttrain {
namespace {

struct IdxArray {
  Shape shape;
  std::vector<uint8_t> values;
};

// Two zero bytes, a type code, the rank, big-endian extents, and then the values.
IdxArray read_idx(const fs::path& path) {
  constexpr uint8_t unsigned_byte = 0x08;
  SourceFile file(path);
  std::array<uint8_t, 4> magic{};
  file.read(std::as_writable_bytes(std::span(magic)));
  if (magic[0] != 0 || magic[1] != 0 || magic[2] != unsigned_byte || magic[3] < 1 || magic[3] > 4) {
    throw InputError("{} is not an IDX file of unsigned bytes", path.string());
  }
  std::vector<uint32_t> extents(magic[3]);
  file.read(std::as_writable_bytes(std::span(extents)));
  IdxArray array;
  int64_t size = 1;
  for (const uint32_t extent : extents) {
    array.shape.push_back(be32toh(extent));
    if (__builtin_mul_overflow(size, array.shape.back(), &size) || size == 0) {
      throw InputError("{}: its header gives no usable size", path.string());
    }
  }
  // Memory follows what the file holds, not what its header claims.
  constexpr int64_t block = 1 << 22;
  int64_t filled = 0;
  while (filled == std::ssize(array.values) && filled <= size) {
    array.values.resize(filled + block);
    filled += file.read(std::as_writable_bytes(std::span(array.values).subspan(filled)));
  }
  if (filled != size) {
    throw InputError("{}: its header promises {} values, but it has {}", path.string(), size,
                     filled < size ? std::to_string(filled) : "more");
  }
  array.values.resize(size);
  return array;
}

// Appends one pair of files, and returns its number of images.
int64_t read_part(const fs::path& images_path, const fs::path& labels_path, Examples& examples) {
  const IdxArray images = read_idx(images_path);
  const IdxArray labels = read_idx(labels_path);
  if (images.shape.size() < 3) throw InputError("{} holds no images", images_path.string());
  if (labels.shape != Shape{images.shape[0]}) {
    throw InputError("{} has {} images, but {} has {} labels", images_path.string(),
                     images.shape[0], labels_path.string(), labels.values.size());
  }
  const Shape shape{images.shape.size() == 4 ? images.shape[3] : 1, images.shape[1],
                    images.shape[2]};
  if (!examples.shape.empty() && examples.shape != shape) {
    throw InputError("{}: its images differ in size from the training images",
                     images_path.string());
  }
  examples.shape = shape;
  examples.pixels.insert(examples.pixels.end(), images.values.begin(), images.values.end());
  examples.labels.insert(examples.labels.end(), labels.values.begin(), labels.values.end());
  examples.classes = std::max<int64_t>(examples.classes, std::ranges::max(labels.values) + 1);
  return images.shape[0];
}

class IdxReader : public Reader {
 public:
  void declare(Options& options) override {
    options.add("path", path_, "A folder with `train-images-idx3-ubyte` and its fellows.")
        .required = true;
    options.add("augment", augmentation_, "Random changes to training images.");
    holdout_.declare(options);
  }

  // Training images and labels; then the test part's, if there is one.
  std::vector<fs::path> sources() const override {
    expect_exists(path_);
    std::vector<fs::path> files;
    for (const std::string_view part : {"train", "t10k", "test"}) {
      const fs::path images = find(part, "images", "34");
      const fs::path labels = find(part, "labels", "1");
      if (part != "train" && (files.size() == 4 || (images.empty() && labels.empty()))) continue;
      if (images.empty() || labels.empty()) {
        throw OptionError("path", "{} is not a folder with {}-{}-ubyte", path_.string(), part,
                          images.empty() ? "images-idx3" : "labels-idx1");
      }
      files.insert(files.end(), {images, labels});
    }
    return files;
  }

  void parse(ArrayWriter& arrays) const override {
    const std::vector<fs::path> files = sources();
    Examples examples;
    const int64_t train = read_part(files[0], files[1], examples);
    const int64_t test = files.size() > 2 ? read_part(files[2], files[3], examples) : 0;
    examples.splits = Splits::consecutive(train, test);
    write_examples(std::move(examples), holdout_, arrays);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return open_examples(arrays, augmentation_);
  }

 private:
  // MNIST's archives unpack to either spelling.
  fs::path find(std::string_view part, std::string_view kind, std::string_view ranks) const {
    for (const char rank : ranks) {
      for (const char mark : {'-', '.'}) {
        fs::path file =
            file_ending(path_, fmt::format("{}-{}{}idx{}-ubyte", part, kind, mark, rank));
        if (!file.empty()) return file;
      }
    }
    return {};
  }

  fs::path path_;
  Augmentation augmentation_;
  Holdout holdout_;
};

}  // namespace

std::unique_ptr<Reader> make_idx_reader() { return std::make_unique<IdxReader>(); }

}  // namespace disttrain
