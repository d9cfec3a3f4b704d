#pragma once

#include "core/string_index.h"
#include "data/holdout.h"
#include "data/image_options.h"

// Images with a class each. A small set of one size is kept decoded; any other is decoded from its
// files for every batch.
namespace disttrain {

struct ImageCollection {
  StringIndex classes;
  std::vector<int32_t> labels;  // numbers in `classes`
  std::vector<Split> splits;

  // Either files, as paths from `root`, or pixels of one size.
  std::vector<std::string> files;
  fs::path root;
  Size size;
  int64_t channels = 3;
  std::vector<uint8_t> pixels;

  void add(std::string_view class_name, Split split) {
    labels.push_back(classes.add(class_name));
    splits.push_back(split);
  }
};

void write_images(ImageCollection images, const ImageOptions& options, const Holdout& holdout,
                  ArrayWriter& arrays, const Arrays* earlier);

std::unique_ptr<Dataset> open_images(const Arrays& arrays, const ImageOptions& options,
                                     const fs::path& root = {});

std::unique_ptr<RawInput> open_raw_images(ImageCollection images, const ImageOptions& options,
                                          const RawRequest& request);

}  // namespace disttrain
