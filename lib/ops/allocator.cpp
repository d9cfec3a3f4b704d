#include "ops/allocator.h"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>

#include <cstdlib>
#include <limits>

#include "core/simd.h"

namespace disttrain {
namespace {

void release(void* data) {
  if (data != nullptr) std::free(static_cast<void**>(data)[-1]);
}

// LibTorch's own calls posix_memalign, for which glibc wants a hole somewhat larger than the block.
// A freed tensor's place is then too small for the next of its size, and the heap grows by a fifth.
class PaddingAllocator : public c10::Allocator {
 public:
  // oneDNN's buffers are freed by their address alone, so the block's own is kept just before that.
  c10::DataPtr allocate(size_t size) override {
    auto* block = static_cast<std::byte*>(std::malloc(size + cache_line));
    if (block == nullptr) throw std::bad_alloc();
    void* data = block + cache_line - reinterpret_cast<uintptr_t>(block) % cache_line;
    static_cast<void**>(data)[-1] = block;
    return {data, data, release, c10::kCPU};
  }

  c10::DeleterFnPtr raw_deleter() const override { return release; }

  void copy_data(void* to, const void* from, size_t size) const override {
    default_copy_data(to, from, size);
  }
};

}  // namespace

void reuse_tensor_memory() {
  static PaddingAllocator allocator;
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
  // Pages that were handed back would have to be faulted in anew.
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
}

}  // namespace disttrain
