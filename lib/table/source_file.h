#pragma once

#include <memory>

#include "core/file.h"

namespace arrow::io {
class InputStream;
}  // namespace arrow::io

namespace disttrain {

// A data file, plain or compressed by gzip, zstd, bzip2 or LZ4.
class SourceFile {
 public:
  explicit SourceFile(const fs::path& path);

  const fs::path& path() const { return path_; }

  // Fills `into`, or as much of it as the file has left. Returns the count.
  int64_t read(std::span<std::byte> into);

 private:
  fs::path path_;
  std::shared_ptr<arrow::io::InputStream> stream_;
};

// Up to `count` bytes, as they are stored.
std::string first_bytes(const fs::path& path, int64_t count);

// The file's name, less a suffix such as ".gz".
fs::path uncompressed_name(const fs::path& path);

}  // namespace disttrain
