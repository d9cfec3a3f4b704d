// A device that is the CPU, so that the GPU's code can be tested without one.

#include <cstring>

#include "gpu/link.h"

namespace disttrain::gpu {
namespace {

class SimulatedDevice : public Device {
 public:
  int index() const override { return -1; }
  void* stream() const override { return nullptr; }
  void enter(Precision /*precision*/) const override {}
  void check_launch() const override {}

  void copy(void* to, const void* from, size_t bytes) const override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void zero(void* memory, size_t bytes) const override {
    if (bytes > 0) std::memset(memory, 0, bytes);
  }

  Work mark() const override {
    return [] {};
  }
  // As late as may be, so that tests find what is used too early.
  Work beside(const Work& work) const override { return work; }
  std::shared_ptr<void> pin(std::span<std::byte> /*memory*/) const override { return {}; }

  // The copy keeps the sizes and addresses of its first step, as a CUDA graph does.
  Work record(const Work& work) override { return work; }
  void release_recordings() override {}

  std::unique_ptr<Link> link(Group& workers, bool /*is_on_one_host*/) const override {
    return link_through_host(*this, workers);
  }
};

}  // namespace

std::unique_ptr<Device> open_simulated() { return std::make_unique<SimulatedDevice>(); }

}  // namespace disttrain::gpu
