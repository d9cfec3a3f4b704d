#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/file.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace disttrain {

// A data file, plain or gzip-compressed.
class SourceFile {
 public:
  explicit SourceFile(const fs::path& path);

  const fs::path& path() const { return path_; }

  // Fills `into`, or as much of it as the file has left. Returns the count.
  int64_t read(std::span<std::byte> into);

 private:
  fs::path path_;
  std::shared_ptr<gzFile_s> stream_;
};

// The entries of a folder whose names end in `suffix`, with or without ".gz". Sorted; no hidden
// ones.
std::vector<fs::path> files_ending(const fs::path& folder, std::string_view suffix);

// The one such entry; empty if there is none.
fs::path file_ending(const fs::path& folder, std::string_view suffix);

// Throws unless the path exists.
void expect_exists(const fs::path& path);

}  // namespace disttrain
