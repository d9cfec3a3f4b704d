#pragma once

#include <deque>

#include "gpu/device.h"

namespace disttrain::gpu {

// Backward's chain from layer to layer needs no parameter's gradient, so those are computed beside
// it. Small kernels then overlap, and so do those that wait for memory and those that multiply.
class SideWork {
 public:
  explicit SideWork(const Device& device) : device_(device) {}

  // `work` owns the tensors that it reads. `then` is called once later kernels would follow it.
  void add(Work work, Work then);
  void finish() { join_all_but(0); }

 private:
  struct Job {
    Work work;
    Work then;
    Work join;
  };

  void join_all_but(size_t count);

  const Device& device_;
  std::deque<Job> jobs_;
};

}  // namespace disttrain::gpu
