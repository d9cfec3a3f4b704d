#pragma once

#include "comm/group.h"
#include "gpu/device.h"

namespace disttrain::gpu {

// A group's collectives on its devices' memory. They take their place in each device's order.
class Link {
 public:
  struct Part {
    std::span<std::byte> bytes;
    int owner;
  };

  explicit Link(Group& group) : workers(group) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  // Whether Device::record can take these calls.
  virtual bool can_be_recorded() const = 0;

  // In place. What is given to the device before the completion may overlap the sum.
  virtual Completion start_sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;

  // Copies each part from its owner to the others.
  virtual void spread(std::span<const Part> parts) = 0;

  Group& workers;
};

// By way of pinned memory and the group's own transport. Each call waits for the device.
std::unique_ptr<Link> link_through_host(const Device& device, Group& workers);

}  // namespace disttrain::gpu
