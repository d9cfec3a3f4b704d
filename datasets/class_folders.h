#pragma once

#include <string>
#include <vector>

#include "data/arrays.h"
#include "data/batch.h"

namespace disttrain {

struct ClassFolder {
  fs::path path;
  Split split;
  std::vector<fs::path> files;  // at any depth, in order

  std::string name() const { return path.filename(); }
  // Of a table, and so no class.
  bool is_partition() const { return name().find('=') != std::string::npos; }
};

// The folders under `root`, or under its train, val and test, training ones first. Files that are
// not `wanted` are counted in a remark, and folders with no other are left out.
std::vector<ClassFolder> find_class_folders(const fs::path& root,
                                            const std::function<bool(const fs::path&)>& wanted,
                                            std::vector<Remark>& remarks);

// Those of the test part if there is one, or else of the last part.
std::vector<ClassFolder> held_out_folders(const fs::path& root,
                                          const std::function<bool(const fs::path&)>& wanted,
                                          std::vector<Remark>& remarks);

// The wanted files at any depth, in order; or the path itself, if it is such a file.
std::vector<fs::path> files_under(const fs::path& path,
                                  const std::function<bool(const fs::path&)>& wanted);

bool is_image_file(const fs::path& path);
bool is_document(const fs::path& path);

}  // namespace disttrain
