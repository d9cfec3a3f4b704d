#pragma once

#include <map>

#include "gpu/link.h"

namespace disttrain::gpu {

// Runs a step of a new shape call by call, which lets the libraries tune themselves. The next of
// that shape is recorded as a CUDA graph, and from then on a step is one launch.
class Replayer {
 public:
  // Without `shapes_recur`, nothing is recorded.
  Replayer(Device& device, Link& link, bool shapes_recur)
      : device_(device), link_(link), records_(shapes_recur && link.can_be_recorded()) {}

  // `step` must hold by value all that it was told of this step, and all of that is in `shape`.
  void run(uint64_t shape, const Work& step);

  // Collective. Where memory is short, frees that of the recordings for other work.
  void make_room();

 private:
  void drop_recordings();

  Device& device_;
  Link& link_;
  bool records_;
  std::map<uint64_t, Work> recordings_;  // of every shape so far; empty if there is none just now
};

}  // namespace disttrain::gpu
