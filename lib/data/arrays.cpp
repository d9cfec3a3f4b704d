#include "data/arrays.h"

#include <algorithm>

namespace disttrain {

std::string ArrayWriter::write(const fs::path& path) {
  // The format allows no padding, so widest first is what keeps every array aligned.
  std::ranges::stable_sort(arrays_, std::greater(),
                           [](const Array& array) { return dtype_size(array.info.dtype); });
  std::vector<TensorInfo> tensors;
  for (const Array& array : arrays_) tensors.push_back(array.info);
  SafetensorsWriter writer(path, tensors);
  for (const Array& array : arrays_) writer.append(array.bytes);
  return writer.finish();
}

Arrays::Arrays(const fs::path& path)
    : file_(path),
      mapping_(Mapping::of_file(file_.file().descriptor(), 0, file_.file().size(), false)) {}

fs::path Arrays::lasting_path() const {
  return fs::canonical("/proc/self") / "fd" / std::to_string(file_.file().descriptor().get());
}

std::string Arrays::write_fitted(const fs::path& path) const {
  constexpr std::string_view prefix = "fitted.";
  std::vector<TensorInfo> tensors;
  std::vector<Range> contents;
  for (const auto& [name, entry] : file_.entries()) {
    if (!name.starts_with(prefix)) continue;
    tensors.push_back({name.substr(prefix.size()), entry.info.dtype, entry.info.shape});
    contents.push_back(entry.bytes);
  }
  SafetensorsWriter writer(path, tensors);
  for (const Range bytes : contents) writer.append(bytes.of(mapping_.as()));
  return writer.finish();
}

}  // namespace disttrain
