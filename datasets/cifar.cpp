#include "datasets/catalogue.h"
#include "datasets/image_reader.h"
#include "table/folders.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

// A record is its label, and then the red, green and blue planes of 32 x 32. CIFAR-100's have a
// coarse label and then a fine one.
class CifarReader : public ImageReader {
 public:
  CifarReader() : ImageReader("CIFAR-10's `data_batch_N.bin` or CIFAR-100's `train.bin`") {}

  void declare(Options& options) override {
    ImageReader::declare(options);
    options.add("coarse", coarse_, "For CIFAR-100, predicts the 20 superclasses.");
  }

 private:
  std::vector<Piece> locate(const fs::path& folder,
                            std::vector<Remark>& /*remarks*/) const override {
    std::vector<Piece> pieces;
    for (const Split split : {Split::train, Split::test}) {
      for (const fs::path& file : files_ending(folder, ".bin")) {
        const std::string name = uncompressed_name(file);
        if (has_unpacked_copy(file)) continue;
        if (split == (name.starts_with("data_batch") ? Split::train : split_within(file)))
          pieces.push_back({split, {file}});
      }
    }
    return pieces;
  }

  void read(const Piece& piece, ImageCollection& images) const override {
    constexpr int64_t side = 32;
    constexpr int64_t plane = side * side;
    const fs::path& path = piece.files[0];
    const bool is_hundred = path.filename().string().find("batch") == std::string::npos;
    if (coarse_ && !is_hundred) throw OptionError("coarse", "only CIFAR-100 has superclasses");
    const int classes = !is_hundred ? 10 : coarse_ ? 20 : 100;
    const int64_t labels = is_hundred ? 2 : 1;
    images.size = {side, side};

    SourceFile file(path);
    std::vector<uint8_t> record(labels + 3 * plane);
    for (int64_t number = 1;; ++number) {
      const int64_t size = file.read(std::as_writable_bytes(std::span(record)));
      if (size == 0 && number > 1) return;
      const int label = record[coarse_ ? 0 : labels - 1];
      if (size < std::ssize(record) || label >= classes) {
        throw InputError("{}: record {} is cut short, or is not CIFAR-{}'s", path.string(), number,
                         is_hundred ? 100 : 10);
      }
      images.add(std::to_string(label), piece.split);
      for (int64_t at = labels; at < labels + plane; ++at) {
        images.pixels.insert(images.pixels.end(),
                             {record[at], record[at + plane], record[at + 2 * plane]});
      }
    }
  }

  bool coarse_ = false;
};

}  // namespace

std::unique_ptr<Reader> make_cifar_reader() { return std::make_unique<CifarReader>(); }

}  // namespace disttrain
