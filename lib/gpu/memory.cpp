#include "gpu/memory.h"

#include <cstring>

#include "core/error.h"
#include "core/range.h"
#include "gpu/tensors.h"

namespace disttrain::gpu {

std::shared_ptr<void> allocate(const Device& device, size_t bytes) {
  const auto block = std::make_shared<at::Tensor>(
      at::empty({static_cast<int64_t>(bytes)}, options_for(device, at::kByte)));
  // These bytes are NaNs, so that tests find what is read before it is written.
  if (block->is_cpu() && bytes > 0) std::memset(block->data_ptr(), 0xff, bytes);
  return {block, block->data_ptr()};
}

void PinnedMemory::reserve(int64_t bytes) {
  if (bytes <= std::ssize(memory_.as<std::byte>())) return;
  pin_.reset();
  memory_ = Mapping::zeros(round_up(bytes + bytes / 4, Mapping::page));
  pin_ = device_.pin(memory_.as<std::byte>());
}

void explain_exhaustion(const Work& work, const std::function<std::string()>& advise) {
  try {
    work();
  } catch (const c10::OutOfMemoryError&) {
    throw Error("the GPU ran out of memory {}", advise());
  }
}

}  // namespace disttrain::gpu
