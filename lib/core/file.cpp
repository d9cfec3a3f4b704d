#include "core/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace disttrain {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_) return;
  if ((flags & O_ACCMODE) == O_RDONLY) throw_errno<InputError>("cannot read {}", path_.string());
  throw_errno("cannot write {}", path_.string());
}

int64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_.get(), &status) != 0) throw_errno("cannot read {}", path_.string());
  return status.st_size;
}

void File::read_at(int64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pread(descriptor_.get(), into.data(), into.size(), offset));
    if (count < 0) throw_errno<InputError>("cannot read {}", path_.string());
    if (count == 0) throw InputError("{} is cut short", path_.string());
    into = into.subspan(count);
    offset += count;
  }
}

void File::for_each_block(const std::function<void(Bytes)>& visit) const {
  const int64_t total = size();
  std::vector<std::byte> buffer(std::min<int64_t>(total, 1 << 18));
  for (int64_t offset = 0; offset < total; offset += std::ssize(buffer)) {
    const auto block = std::span(buffer).first(std::min(std::ssize(buffer), total - offset));
    read_at(offset, block);
    visit(block);
  }
}

void File::write(Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::write(descriptor_.get(), bytes.data(), bytes.size()));
    if (count < 0) throw_errno("cannot write {}", path_.string());
    bytes = bytes.subspan(count);
  }
}

void File::sync() const {
  if (::fsync(descriptor_.get()) != 0) throw_errno("cannot write {}", path_.string());
}

bool File::lock(bool wait, bool shared) const {
  const int operation = (shared ? LOCK_SH : LOCK_EX) | (wait ? 0 : LOCK_NB);
  if (TEMP_FAILURE_RETRY(::flock(descriptor_.get(), operation)) == 0) return true;
  if (errno != EWOULDBLOCK) throw_errno("cannot lock {}", path_.string());
  return false;
}

Draft::Draft(fs::path target) : target_(std::move(target)), path_(path_for(target_)) {
  fs::remove_all(path_);  // left by a writer that was killed
}

Draft::~Draft() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Draft::path_for(const fs::path& target) {
  return target.parent_path() / ("." + target.filename().string() + ".draft");
}

void Draft::publish() const {
  if (fs::is_directory(path_)) {
    for (const auto& entry : fs::directory_iterator(path_)) File(entry.path(), O_RDONLY).sync();
  }
  File(path_, O_RDONLY).sync();
  if (::rename(path_.c_str(), target_.c_str()) != 0) {
    throw_errno("cannot write {}", target_.string());
  }
  File(fs::absolute(target_).parent_path(), O_RDONLY).sync();
}

TemporaryFolder::TemporaryFolder(const std::string& prefix) {
  std::string name = fs::temp_directory_path() / (prefix + "-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr) throw_errno("cannot make {}", name);
  path_ = fs::canonical(name);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void make_folders(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("cannot make the folder {}: {}", folder.string(), error.message());
}

std::string read_text(const fs::path& path, int64_t limit) {
  const File file(path, O_RDONLY);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (true) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::read(file.descriptor().get(), block.data(), block.size()));
    if (count < 0) throw_errno<InputError>("cannot read {}", path.string());
    if (count == 0) return text;
    text.append(block.data(), count);
    if (std::ssize(text) > limit) {
      throw InputError("{} is larger than the limit of {}", path.string(),
                       human_bytes(static_cast<double>(limit)));
    }
  }
}

void write_atomically(const fs::path& path, std::string_view text) {
  const Draft draft(path);
  File(draft.path(), O_WRONLY | O_CREAT | O_EXCL).write(text);
  draft.publish();
}

}  // namespace disttrain
