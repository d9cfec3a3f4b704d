#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "core/file.h"

namespace disttrain {

// Pages of memory from mmap(2).
class Mapping {
 public:
  static constexpr int64_t page = 4096;
  static constexpr int64_t huge_page = int64_t{2} << 20;

  Mapping() = default;
  Mapping(Mapping&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Mapping();

  // Private, zero-filled memory.
  static Mapping zeros(int64_t size);

  // Part of a file, shared with every other process that maps it.
  static Mapping of_file(const Descriptor& file, int64_t offset, int64_t size, bool writable);

  static Mapping of_file(const File& file) {
    return of_file(file.descriptor(), 0, file.size(), /*writable=*/false);
  }

  template <class T = std::byte>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  Mapping(int64_t size, int protection, int flags, int file, int64_t offset);

  std::span<std::byte> bytes_;
};

// Moves filled memory onto huge pages where the kernel can, which spares random reads of a large
// table their TLB misses.
void prefer_huge_pages(Bytes memory);

// For a mapped file that may not fit in memory: a fault then reads pages, not megabytes.
void avoid_huge_pages(Bytes memory);

// Starts reading this part of a mapped file.
void read_ahead(Bytes memory);

// An empty file with no name, which goes when its last user does.
Descriptor anonymous_file(const char* label);

}  // namespace disttrain
