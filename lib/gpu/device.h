#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "engine/processor.h"

namespace disttrain {
class Group;
}

namespace disttrain::gpu {

class Link;
using Work = std::function<void()>;

// All that differs between a CUDA GPU and the simulated one. Copies and kernels run in the order in
// which they are given, perhaps long after the call. The host may not touch a device's memory.
class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  // CUDA's number and stream; or -1 and null.
  virtual int index() const = 0;
  virtual void* stream() const = 0;

  // Makes LibTorch's calls on this thread join that order, with this precision's settings.
  virtual void enter(Precision precision) const = 0;
  virtual void check_launch() const = 0;

  // Either side may be the host's memory, which must stay as it is until the copy has run.
  virtual void copy(void* to, const void* from, size_t bytes) const = 0;
  virtual void zero(void* memory, size_t bytes) const = 0;

  // Calling the result waits for all that was given before this call.
  virtual Work mark() const = 0;
  void wait() const { mark()(); }

  // What `work` gives follows all that was given before, and runs beside what is given later, up to
  // the call of the result. Its memory must last until then.
  virtual Work beside(const Work& work) const = 0;

  // Copies of this host memory overlap the host's work for as long as the result lives.
  virtual std::shared_ptr<void> pin(std::span<std::byte> memory) const = 0;

  // Returns what repeats the device's part of `work`, on the same addresses. It has not run yet.
  virtual Work record(const Work& work) = 0;
  // After all recordings have been dropped.
  virtual void release_recordings() = 0;

  // Whether most of its memory is taken.
  virtual bool is_crowded() const { return false; }

  // Collective. The fastest link that these workers' devices allow.
  virtual std::unique_ptr<Link> link(Group& workers, bool is_on_one_host) const = 0;
};

std::unique_ptr<Device> open_simulated();

// Collective. See `deal_gpus`.
std::unique_ptr<Device> open_cuda(Group& workers);

}  // namespace disttrain::gpu
