#pragma once

#include <string>

#include "core/mapping.h"
#include "gpu/device_array.h"

namespace disttrain::gpu {

// Host memory that a device copies to and from at full speed. It grows as needed.
class PinnedMemory {
 public:
  explicit PinnedMemory(const Device& device) : device_(device) {}

  // What it held may be lost.
  template <class T>
  std::span<T> room_for(size_t count) {
    reserve(static_cast<int64_t>(count * sizeof(T)));
    return memory_.as<T>().first(count);
  }

  // Waits for the device's values.
  template <class T>
  std::span<T> fetch(std::span<const T> values) {
    const std::span<T> here = room_for<T>(values.size());
    copy(device_, here, values);
    device_.wait();
    return here;
  }

 private:
  void reserve(int64_t bytes);

  const Device& device_;
  Mapping memory_;
  std::shared_ptr<void> pin_;
};

// Runs `work`. If the device's memory runs out, the error goes on with what `advise` returns.
void explain_exhaustion(const Work& work, const std::function<std::string()>& advise);

}  // namespace disttrain::gpu
