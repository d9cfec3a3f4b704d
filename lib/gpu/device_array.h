#pragma once

#include <type_traits>

#include "gpu/device.h"

namespace disttrain::gpu {

// From LibTorch's pool, so it may be dropped while kernels that use it have yet to run.
std::shared_ptr<void> allocate(const Device& device, size_t bytes);

// Uninitialised values in a device's memory.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(const Device& device, size_t size)
      : memory_(allocate(device, size * sizeof(T))), size_(size) {}

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::span<T> span() const { return {data(), size_}; }

 private:
  std::shared_ptr<void> memory_;
  size_t size_ = 0;
};

template <class T>
void copy(const Device& device, std::span<T> to, std::type_identity_t<std::span<const T>> from) {
  device.copy(to.data(), from.data(), from.size_bytes());
}

template <class T>
void zero(const Device& device, std::span<T> values) {
  device.zero(values.data(), values.size_bytes());
}

// Waits for the copy, so that `values` may go.
template <class T>
DeviceArray<T> upload(const Device& device, std::span<const T> values) {
  DeviceArray<T> array(device, values.size());
  copy(device, array.span(), values);
  device.wait();
  return array;
}

}  // namespace disttrain::gpu
