#include "table/folders.h"

#include <glob.h>

#include <algorithm>

#include "config/options.h"
#include "core/text.h"
#include "table/source_file.h"

namespace disttrain {

bool is_bookkeeping(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  const std::string word = name.substr(0, name.find_first_of(".-"));
  return (name.starts_with('_') && name.find('=') == std::string::npos) || name.starts_with("~$") ||
         name.starts_with("readme") ||
         ((word == "license" || word == "licence") &&
          (word == name || name.ends_with(".txt") || name.ends_with(".md")));
}

bool has_unpacked_copy(const fs::path& path) {
  const fs::path name = uncompressed_name(path);
  return name != path.filename() && fs::exists(path.parent_path() / name);
}

bool is_glob(const fs::path& path) {
  std::error_code error;
  return path.string().find_first_of(wildcards) != std::string::npos && !fs::exists(path, error);
}

std::vector<fs::path> expand(const fs::path& pattern) {
  if (!is_glob(pattern)) return {pattern};
  glob_t matches{};
  std::vector<fs::path> paths;
  if (::glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &matches) == 0) {
    paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  ::globfree(&matches);
  std::erase_if(paths, is_bookkeeping);
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code error;
  if (!fs::is_directory(folder, error)) return found;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && name != "__MACOSX") found.push_back(entry.path());
  }
  if (error) throw InputError("cannot read {}: {}", folder.string(), error.message());
  std::ranges::sort(found, {},
                    [](const fs::path& path) -> const std::string& { return path.native(); });
  return found;
}

std::vector<fs::path> files_ending(const fs::path& folder, std::string_view suffix) {
  std::vector<fs::path> found = entries_of(folder);
  std::erase_if(found, [&](const fs::path& path) {
    return !uncompressed_name(path).string().ends_with(suffix);
  });
  return found;
}

fs::path file_ending(const fs::path& folder, std::string_view suffix) {
  const std::vector<fs::path> found = files_ending(folder, suffix);
  for (const fs::path& other : found) {
    if (uncompressed_name(other) == uncompressed_name(found[0])) continue;
    throw OptionError("path", "{} has both {} and {}; keep one", folder.string(),
                      found[0].filename().string(), other.filename().string());
  }
  return found.empty() ? fs::path() : found[0];
}

void expect_exists(const fs::path& path, const std::string& key) {
  std::error_code error;
  if (fs::exists(path, error)) return;
  throw OptionError(key, "{}: {}", path.string(),
                    error ? error.message() : "no such file or folder");
}

}  // namespace disttrain
