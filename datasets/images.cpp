#include "datasets/catalogue.h"
#include "datasets/class_folders.h"
#include "datasets/image_reader.h"

namespace disttrain {
namespace {

class FolderReader : public ImageReader {
 public:
  FolderReader()
      : ImageReader("a folder of images for each class, perhaps under `train`, `val` and `test`") {}

 private:
  std::vector<Piece> locate(const fs::path& root, std::vector<Remark>& remarks) const override {
    std::vector<Piece> pieces;
    for (const ClassFolder& folder : find_class_folders(root, is_image_file, remarks)) {
      pieces.push_back({folder.split, folder.files, folder.name()});
    }
    return pieces;
  }

  void read(const Piece& piece, ImageCollection& images) const override {
    for (const fs::path& file : piece.files) {
      images.files.push_back(file.lexically_relative(images.root));
      images.add(piece.class_name, piece.split);
    }
  }
};

}  // namespace

std::unique_ptr<Reader> make_images_reader() { return std::make_unique<FolderReader>(); }

}  // namespace disttrain
