#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "data/batch.h"

namespace disttrain {

// Fills the batches of steps 0, 1, 2, ... on a thread of its own, a few ahead of their use.
class Prefetcher {
 public:
  using Fill = std::function<void(int64_t index, std::vector<Batch>& passes)>;

  Prefetcher(Fill fill, int64_t depth);
  ~Prefetcher();

  // Valid until the next call. Rethrows what `fill` threw.
  const std::vector<Batch>& next();

 private:
  void produce();
  bool is_low() const { return filled_ - released_ <= std::ssize(ring_) / 2; }

  Fill fill_;
  std::vector<std::vector<Batch>> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t filled_ = 0;
  int64_t taken_ = 0;
  int64_t released_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace disttrain
