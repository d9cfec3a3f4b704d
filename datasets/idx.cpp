#include <endian.h>

#include <algorithm>
#include <array>

#include "datasets/catalogue.h"
#include "datasets/image_reader.h"
#include "table/folders.h"
#include "table/source_file.h"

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

// MNIST's archives unpack to either spelling.
fs::path find_file(const fs::path& folder, std::string_view part, std::string_view kind,
                   std::string_view ranks) {
  for (const char rank : ranks) {
    for (const char mark : {'-', '.'}) {
      fs::path file =
          file_ending(folder, fmt::format("{}-{}{}idx{}-ubyte", part, kind, mark, rank));
      if (!file.empty()) return file;
    }
  }
  return {};
}

class IdxReader : public ImageReader {
 public:
  IdxReader() : ImageReader("`train-images-idx3-ubyte` and its fellows") {}

  // These are mostly digits and letters, which must not be mirrored.
  void prefer(const DataRecipe& recipe) override {
    ImageReader::prefer(recipe);
    images_.augment = {};
  }

 private:
  std::vector<Piece> locate(const fs::path& folder,
                            std::vector<Remark>& /*remarks*/) const override {
    std::vector<Piece> pieces;
    for (const std::string_view part : {"train", "t10k", "test"}) {
      const fs::path images = find_file(folder, part, "images", "34");
      const fs::path labels = find_file(folder, part, "labels", "1");
      if (images.empty() != labels.empty()) {
        throw OptionError("path", "{} has no {}-{}-ubyte", folder.string(), part,
                          images.empty() ? "images-idx3" : "labels-idx1");
      }
      if (images.empty() || pieces.size() == 2) continue;
      pieces.push_back({part == "train" ? Split::train : Split::test, {images, labels}});
    }
    return pieces;
  }

  void read(const Piece& piece, ImageCollection& images) const override {
    const std::string name = piece.files[0].string();
    const IdxArray pixels = read_idx(piece.files[0]);
    const bool has_labels = piece.files.size() > 1;
    const IdxArray labels = has_labels ? read_idx(piece.files[1]) : IdxArray();
    if (pixels.shape.size() < 3) throw InputError("{} holds no images", name);
    if (has_labels && labels.shape != Shape{pixels.shape[0]}) {
      throw InputError("{} has {} images, but {} has {} labels", name, pixels.shape[0],
                       piece.files[1].string(), labels.values.size());
    }
    const Size size{pixels.shape[1], pixels.shape[2]};
    const int64_t channels = pixels.shape.size() == 4 ? pixels.shape[3] : 1;
    if (!images.labels.empty() && (images.size != size || images.channels != channels)) {
      throw InputError("{}: its images differ in size from the training images", name);
    }
    images.size = size;
    images.channels = channels;
    images.pixels.insert(images.pixels.end(), pixels.values.begin(), pixels.values.end());
    for (const int label : labels.values) images.add(std::to_string(label), piece.split);
  }
};

}  // namespace

std::unique_ptr<Reader> make_idx_reader() { return std::make_unique<IdxReader>(); }

}  // namespace disttrain
