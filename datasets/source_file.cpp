#include "datasets/source_file.h"

#include <zlib.h>

#include <algorithm>

#include "config/options.h"

namespace disttrain {

SourceFile::SourceFile(const fs::path& path) : path_(path) {
  gzFile stream = gzopen(path.c_str(), "rbe");
  if (stream == nullptr) throw_errno<InputError>("cannot read {}", path.string());
  stream_ = {stream, gzclose};
  gzbuffer(stream, 1 << 17);
}

int64_t SourceFile::read(std::span<std::byte> into) {
  const size_t count = gzfread(into.data(), 1, into.size(), stream_.get());
  int status = Z_OK;
  const char* message = gzerror(stream_.get(), &status);  // begins with the path
  if (status != Z_OK) throw InputError("cannot read {}", message);
  return static_cast<int64_t>(count);
}

std::vector<fs::path> files_ending(const fs::path& folder, std::string_view suffix) {
  std::vector<fs::path> found;
  std::error_code error;  // a folder that is missing has no such files
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const fs::path& path = entry.path();
    const std::string name = (path.extension() == ".gz" ? path.stem() : path.filename()).string();
    if (name.ends_with(suffix) && !name.starts_with('.')) found.push_back(path);
  }
  std::ranges::sort(found);
  return found;
}

fs::path file_ending(const fs::path& folder, std::string_view suffix) {
  const std::vector<fs::path> found = files_ending(folder, suffix);
  for (const fs::path& other : found) {
    // An unpacked copy beside its archive is the same file.
    if (other != found[0] && other != found[0].string() + ".gz") {
      throw OptionError("path", "{} has both {} and {}; keep one", folder.string(),
                        found[0].filename().string(), other.filename().string());
    }
  }
  return found.empty() ? fs::path() : found[0];
}

void expect_exists(const fs::path& path) {
  std::error_code error;
  if (fs::exists(path, error)) return;
  throw OptionError("path", "{}: {}", path.string(),
                    error ? error.message() : "no such file or folder");
}

}  // namespace disttrain
