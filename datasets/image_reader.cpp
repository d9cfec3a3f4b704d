#include "datasets/image_reader.h"

#include <algorithm>

#include "core/text.h"
#include "data/id_list.h"
#include "datasets/class_folders.h"
#include "table/folders.h"

namespace disttrain {

void ImageReader::declare(Options& options) {
  options.add("path", path_, fmt::format("A folder with {}.", path_help_)).required = true;
  options.add("test_path", test_path_, "The test part, likewise.");
  images_.declare(options);
  holdout_.declare(options);
}

std::vector<ImageReader::Piece> ImageReader::pieces(std::vector<Remark>& remarks) const {
  std::vector<Piece> all;
  for (const auto& [path, key, split] :
       {std::tuple{path_, "path", Split::train},
        {holdout_.validation.path, "validation", Split::validation},
        {test_path_, "test_path", Split::test}}) {
    if (path.empty()) continue;
    expect_exists(path, key);
    std::vector<Piece> own = locate(path, remarks);
    if (own.empty() || (split == Split::train && own[0].split != split)) {
      throw OptionError(key, "{} is not a folder with {}", path.string(), path_help_);
    }
    if (split != Split::train) {
      const Split taken = std::ranges::count(own, split, &Piece::split) > 0 ? split : own[0].split;
      std::erase_if(all, [&](const Piece& piece) { return piece.split == split; });
      std::erase_if(own, [&](const Piece& piece) { return piece.split != taken; });
      for (Piece& piece : own) piece.split = split;
    }
    std::ranges::move(own, std::back_inserter(all));
  }
  return all;
}

std::vector<fs::path> ImageReader::sources() const {
  std::vector<Remark> unused;
  std::vector<fs::path> files;
  for (const Piece& piece : pieces(unused))
    std::ranges::copy(piece.files, std::back_inserter(files));
  return files;
}

void ImageReader::parse(ArrayWriter& arrays, const Arrays* earlier) const {
  ImageCollection images;
  images.root = path_;
  Words untrained;
  for (const Piece& piece : pieces(arrays.remarks())) {
    const int32_t known = images.classes.size();
    read(piece, images);
    for (int32_t added = known; piece.split != Split::train && added < images.classes.size();
         ++added) {
      untrained.push_back(excerpt(images.classes[added]));
    }
  }
  if (!untrained.empty()) arrays.warn("no training image has the classes " + list_some(untrained));
  arrays.note("label     " + describe_classes(images.classes));
  write_images(std::move(images), images_, holdout_, arrays, earlier);
}

ImageCollection find_image_files(const RawRequest& request) {
  expect_exists(request.path, "INPUT");
  ImageCollection images;
  if (request.needs_labels()) {
    for (const ClassFolder& folder :
         held_out_folders(request.path, is_image_file, request.scratch.remarks())) {
      images.files.insert(images.files.end(), folder.files.begin(), folder.files.end());
      while (images.labels.size() < images.files.size()) images.add(folder.name(), Split::test);
    }
  }
  if (images.files.empty())
    std::ranges::copy(files_under(request.path, is_image_file), std::back_inserter(images.files));
  return images;
}

// Any model of images takes image files. One of a binary format takes that too.
std::unique_ptr<RawInput> ImageReader::open_raw(const RawRequest& request) const {
  ImageCollection images = find_image_files(request);
  if (images.files.empty()) {
    const std::vector<Piece> found = fs::is_directory(request.path)
                                         ? locate(request.path, request.scratch.remarks())
                                         : std::vector<Piece>{{Split::test, {request.path}}};
    for (const Piece& piece : found) {
      if (piece.split == found.back().split) read(piece, images);
    }
    if (images.pixels.empty()) throw InputError("{} holds no image", request.path.string());
  }
  return open_raw_images(std::move(images), images_, request);
}

}  // namespace disttrain
