#pragma once

#include "data/images.h"
#include "table/files.h"

namespace disttrain {

// What the readers of images share.
class ImageReader : public Reader {
 public:
  explicit ImageReader(std::string path_help) : path_help_(std::move(path_help)) {}

  void declare(Options& options) override;
  void check() const override { images_.check(); }
  void prefer(const DataRecipe& recipe) override { images_.prefer(recipe); }
  std::vector<fs::path> sources() const override;
  void parse(ArrayWriter& arrays, const Arrays* earlier) const override;
  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return open_images(arrays, images_, path_);
  }
  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override;
  Words options_of_open() const override { return ImageOptions::options_of_open(); }

  // Files that are read together, into one part.
  struct Piece {
    Split split;
    std::vector<fs::path> files;
    std::string class_name{};
  };

 protected:
  // None if the folder is not in this format.
  virtual std::vector<Piece> locate(const fs::path& folder, std::vector<Remark>& remarks) const = 0;
  virtual void read(const Piece& piece, ImageCollection& images) const = 0;

  ImageOptions images_;

 private:
  std::vector<Piece> pieces(std::vector<Remark>& remarks) const;

  std::string path_help_;
  fs::path path_;
  fs::path test_path_;
  Holdout holdout_;
};

// One image file, or all under a folder. For labels, they must be in a folder for each class.
ImageCollection find_image_files(const RawRequest& request);

}  // namespace disttrain
