#include "core/checksum.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

namespace disttrain {

Checksum::Checksum() : state_(XXH3_createState(), XXH3_freeState) {
  XXH3_64bits_reset(state_.get());
}

void Checksum::add(Bytes bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string Checksum::hex() const {
  return fmt::format("{:016x}", XXH3_64bits_digest(state_.get()));
}

uint64_t Checksum::hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

std::string Checksum::of_text(std::string_view text) {
  Checksum checksum;
  checksum.add(std::as_bytes(std::span(text)));
  return checksum.hex();
}

std::string Checksum::of_file(const fs::path& path) {
  Checksum checksum;
  File(path, O_RDONLY).for_each_block([&](Bytes block) { checksum.add(block); });
  return checksum.hex();
}

}  // namespace disttrain
