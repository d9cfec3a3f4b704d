#include "core/output.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"

namespace disttrain {

Output::Output(const fs::path& path, const std::vector<fs::path>& spared)
    : file_(open(path, spared)) {}

File Output::open(const fs::path& path, const std::vector<fs::path>& spared) {
  if (path.empty() || path == "-" || path == "/dev/stdout")
    return {"standard output", Descriptor(::dup(STDOUT_FILENO))};
  if (fs::is_directory(path) || !path.has_filename())
    throw InputError("the output {} is a folder", path.string());
  if (fs::exists(path) && !fs::is_regular_file(path)) return {path, O_WRONLY};

  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  for (const fs::path& each : spared) {
    const fs::path within = target.lexically_relative(fs::weakly_canonical(fs::absolute(each)));
    if (*within.begin() == ".." || !fs::exists(target)) continue;
    throw InputError("the output would replace {}: choose another", path.string());
  }
  make_folders(target.parent_path());
  return {draft_.emplace(target).path(), O_WRONLY | O_CREAT | O_EXCL};
}

void Output::finish() const {
  if (draft_) draft_->publish();
}

}  // namespace disttrain
