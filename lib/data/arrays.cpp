#include "data/arrays.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/error.h"
#include "core/log.h"

namespace disttrain {

void print_remarks(const std::vector<Remark>& remarks) {
  for (const Remark& remark : remarks)
    log::write(remark.is_warning ? log::Level::warning : log::Level::info, remark.text);
}

const File& ArrayWriter::new_file() {
  const fs::path path = workspace_ / fmt::format(".scratch-{}-{}", ::getpid(), files_.size());
  files_.emplace_back(path, O_RDWR | O_CREAT | O_EXCL);
  fs::remove(path);
  return files_.back();
}

// The space is claimed first: a full disk under a mapping would be a crash, not an error.
const Mapping& ArrayWriter::new_scratch(int64_t size) {
  const File& file = new_file();
  errno = size == 0 ? 0 : ::posix_fallocate(file.descriptor().get(), 0, size);
  if (errno != 0) throw_errno("cannot write {}", file.path().string());
  return mappings_.emplace_back(Mapping::of_file(file.descriptor(), 0, size, /*writable=*/true));
}

std::string ArrayWriter::write(const fs::path& path) {
  // The format allows no padding, so widest first is what keeps every array aligned.
  std::ranges::stable_sort(arrays_, std::greater(),
                           [](const Array& array) { return dtype_size(array.dtype); });
  std::vector<TensorInfo> tensors;
  for (const Array& array : arrays_) {
    const int64_t size = array.spooled != nullptr ? array.spooled->size() : std::ssize(array.bytes);
    tensors.push_back({array.name, array.dtype, {size / dtype_size(array.dtype)}});
  }
  SafetensorsWriter writer(path, tensors);
  for (const Array& array : arrays_) {
    writer.append(array.bytes);
    if (array.spooled == nullptr) continue;
    int64_t copied = 0;
    array.spooled->for_each_block([&](Bytes block) {
      writer.append(block);
      // Where the file system can, the space goes back at once, so that the data is never on disk
      // twice.
      constexpr int64_t stretch = 32 << 20;
      copied += std::ssize(block);
      if (copied % stretch != 0) return;
      ::fallocate(array.spooled->descriptor().get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  copied - stretch, stretch);
    });
  }
  return writer.finish();
}

std::unique_ptr<Arrays> ArrayWriter::open() {
  const fs::path path = workspace_ / "arrays";
  write(path);
  auto arrays = std::make_unique<Arrays>(path);
  fs::remove(path);
  return arrays;
}

Arrays::Arrays(const fs::path& path) : file_(path), mapping_(Mapping::of_file(file_.file())) {}

fs::path Arrays::lasting_path() const {
  return fs::canonical("/proc/self") / "fd" / std::to_string(file_.file().descriptor().get());
}

std::string Arrays::write_fitted(const fs::path& path) const {
  const std::string prefix = "fitted.";
  std::vector<TensorInfo> tensors;
  for (const auto& [name, entry] : file_.entries()) {
    if (!name.starts_with(prefix)) continue;
    tensors.push_back({name.substr(prefix.size()), entry.info.dtype, entry.info.shape});
  }
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const TensorInfo& tensor) { return dtype_size(tensor.dtype); });
  SafetensorsWriter writer(path, tensors);
  for (const TensorInfo& tensor : tensors) writer.append(bytes(prefix + tensor.name));
  return writer.finish();
}

}  // namespace disttrain
