#include "core/mapping.h"

#include <sys/mman.h>

#include "core/error.h"
#include "core/range.h"
#include "core/text.h"

namespace disttrain {
namespace {

int64_t bytes_to_boundary(const void* address, int64_t alignment) {
  const auto number = reinterpret_cast<intptr_t>(address);
  return round_up(number, alignment) - number;
}

void advise(Bytes memory, int advice) {
  const int64_t lead = reinterpret_cast<intptr_t>(memory.data()) % Mapping::page;
  ::madvise(const_cast<std::byte*>(memory.data()) - lead, memory.size() + lead, advice);
}

}  // namespace

Mapping::Mapping(int64_t size, int protection, int flags, int file, int64_t offset) {
  if (size == 0) return;
  const auto check = [size](void* address) {
    if (address == MAP_FAILED) {
      throw_errno("cannot get {} of memory", human_bytes(static_cast<double>(size)));
    }
    return static_cast<std::byte*>(address);
  };
  // Huge pages need an aligned address, which mmap does not promise: reserve more, then trim.
  const int64_t length = round_up(size, page);
  const int64_t slack = size >= huge_page ? huge_page : 0;
  std::byte* reserved =
      check(::mmap(nullptr, length + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const int64_t lead = slack == 0 ? 0 : bytes_to_boundary(reserved, huge_page);
  if (lead > 0) ::munmap(reserved, lead);
  if (lead < slack) ::munmap(reserved + lead + length, slack - lead);
  bytes_ = {check(::mmap(reserved + lead, length, protection, flags | MAP_FIXED, file, offset)),
            static_cast<size_t>(size)};
  if (slack > 0) ::madvise(bytes_.data(), length, MADV_HUGEPAGE);
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

Mapping Mapping::zeros(int64_t size) {
  return {size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0};
}

Mapping Mapping::of_file(const Descriptor& file, int64_t offset, int64_t size, bool writable) {
  return {size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file.get(), offset};
}

void prefer_huge_pages(Bytes memory) {
  constexpr int collapse = 25;  // MADV_COLLAPSE of Linux 6.1; older kernels refuse, harmlessly
  const int64_t lead = bytes_to_boundary(memory.data(), Mapping::huge_page);
  const int64_t length = (std::ssize(memory) - lead) / Mapping::huge_page * Mapping::huge_page;
  if (length > 0) ::madvise(const_cast<std::byte*>(memory.data()) + lead, length, collapse);
}

void avoid_huge_pages(Bytes memory) { advise(memory, MADV_NOHUGEPAGE); }

// The kernel cuts each request down to the device's read-ahead size.
void read_ahead(Bytes memory) {
  constexpr size_t piece = 128 << 10;
  for (size_t at = 0; at < memory.size(); at += piece)
    advise(memory.subspan(at, std::min(piece, memory.size() - at)), MADV_WILLNEED);
}

Descriptor anonymous_file(const char* label) {
  Descriptor file(::memfd_create(label, MFD_CLOEXEC));
  if (!file) throw_errno("cannot make shared memory");
  return file;
}

}  // namespace disttrain
