#include "gpu/link.h"

#include "gpu/memory.h"

namespace disttrain::gpu {
namespace {

class HostLink : public Link {
 public:
  HostLink(const Device& device, Group& group) : Link(group), device_(device), pinned_(device) {}

  bool can_be_recorded() const override { return workers.size() == 1 || device_.index() < 0; }

  Completion start_sum(std::span<float> values) override {
    sum_on_host(values);
    return [] {};
  }

  void sum(std::span<double> values) override { sum_on_host(values); }

  void spread(std::span<const Part> parts) override {
    if (workers.size() == 1) return;
    std::vector<int64_t> sizes(workers.size());
    for (const Part& part : parts) sizes[part.owner] += std::ssize(part.bytes);
    const std::span<std::byte> own = pinned_.room_for<std::byte>(sizes[workers.rank()]);
    for (size_t at = 0; const Part& part : parts) {
      if (part.owner != workers.rank()) continue;
      copy(device_, own.subspan(at, part.bytes.size()), part.bytes);
      at += part.bytes.size();
    }
    device_.wait();
    std::vector<Bytes> rest;
    for (MessageReader& message : workers.allgather(Message().add(own)))
      rest.push_back(message.array<std::byte>(sizes[rest.size()]));
    for (const auto& [bytes, owner] : parts) {
      if (owner != workers.rank()) copy(device_, bytes, rest[owner].first(bytes.size()));
      rest[owner] = rest[owner].subspan(bytes.size());
    }
    device_.wait();  // the messages last only until the group's next call
  }

 private:
  template <class T>
  void sum_on_host(std::span<T> values) {
    if (workers.size() == 1) return;
    const std::span<T> here = pinned_.fetch<T>(values);
    workers.allreduce(here);
    copy(device_, values, here);
  }

  const Device& device_;
  PinnedMemory pinned_;
};

}  // namespace

std::unique_ptr<Link> link_through_host(const Device& device, Group& workers) {
  return std::make_unique<HostLink>(device, workers);
}

}  // namespace disttrain::gpu
