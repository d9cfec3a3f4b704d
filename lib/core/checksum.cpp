#include "core/checksum.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <vector>

namespace disttrain {

Checksum::Checksum() : state_(XXH3_createState(), XXH3_freeState) {
  XXH3_64bits_reset(state_.get());
}

void Checksum::add(Bytes bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string Checksum::hex() const {
  return fmt::format("{:016x}", XXH3_64bits_digest(state_.get()));
}

std::string Checksum::of_text(std::string_view text) {
  Checksum checksum;
  checksum.add(std::as_bytes(std::span(text)));
  return checksum.hex();
}

std::string Checksum::of_file(const fs::path& path) {
  const File file(path, O_RDONLY);
  const int64_t size = file.size();
  std::vector<std::byte> buffer(1 << 18);
  Checksum checksum;
  for (int64_t offset = 0; offset < size; offset += std::ssize(buffer)) {
    const auto block = std::span(buffer).first(std::min(std::ssize(buffer), size - offset));
    file.read_at(offset, block);
    checksum.add(block);
  }
  return checksum.hex();
}

}  // namespace disttrain
