#pragma once

#include <array>
#include <map>

#include "gpu/memory.h"

namespace disttrain::gpu {

// Carries all that a step needs to the device in one copy, through pinned memory. Whatever a
// recording of the step would keep, sizes and addresses alike, goes into its `shape`.
class Inbox {
 public:
  explicit Inbox(const Device& device);

  // `fill` adds the contents. It is called again if they need more room.
  void send(const Work& fill);
  uint64_t shape() const { return shape_; }

  // These return where the values will be on the device, until the next `send`.
  template <class T>
  std::span<const T> add(std::span<const T> values) {
    note(values.size());
    return {static_cast<const T*>(put(std::as_bytes(values), fixed_)), values.size()};
  }

  // For values that kernels reach only through other values: their size and place may then vary.
  template <class T>
  const T* add_varying(std::span<const T> values) {
    return static_cast<const T*>(put(std::as_bytes(values), varying_));
  }

  // For values that never change or move on the host. They are copied once, and stay.
  template <class T>
  std::span<const T> keep(std::span<const T> values) {
    return {static_cast<const T*>(keep_bytes(std::as_bytes(values))), values.size()};
  }

  void note(uint64_t value) { shape_ = mix64(shape_ + value + 1); }
  void note(const void* address) { note(reinterpret_cast<uintptr_t>(address)); }

 private:
  // The fixed side grows down from the middle, and the varying one up, so that what is used of the
  // two is one range.
  struct Side {
    int64_t used = 0;
    int64_t room = 1 << 12;
  };

  // The host fills one while the device copies those before it.
  struct Envelope {
    PinnedMemory memory;
    Work wait_until_copied = [] {};
  };

  const void* put(Bytes bytes, Side& side);
  const void* keep_bytes(Bytes bytes);
  bool fits() const { return fixed_.used <= fixed_.room && varying_.used <= varying_.room; }

  const Device& device_;
  Side fixed_;
  Side varying_;
  DeviceArray<std::byte> there_;
  std::span<std::byte> here_;
  std::array<Envelope, 3> envelopes_;
  int64_t sent_ = 0;
  uint64_t shape_ = 0;
  std::map<std::pair<const std::byte*, size_t>, DeviceArray<std::byte>> kept_;
};

}  // namespace disttrain::gpu
