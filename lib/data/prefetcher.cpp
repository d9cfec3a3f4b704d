#include "data/prefetcher.h"

namespace disttrain {

Prefetcher::Prefetcher(Fill fill, int64_t depth)
    : fill_(std::move(fill)), ring_(depth), thread_([this] { produce(); }) {}

Prefetcher::~Prefetcher() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

const std::vector<Batch>& Prefetcher::next() {
  std::unique_lock lock(mutex_);
  released_ = taken_;
  if (is_low()) changed_.notify_all();
  changed_.wait(lock, [&] { return filled_ > taken_ || failure_; });
  if (filled_ == taken_) std::rethrow_exception(failure_);
  return ring_[taken_++ % std::ssize(ring_)];
}

// Refills in bursts: this thread shares a core with training, and each switch costs.
void Prefetcher::produce() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (filled_ - released_ == std::ssize(ring_)) {
      changed_.wait(lock, [&] { return stopping_ || is_low(); });
      continue;
    }
    const int64_t index = filled_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      fill_(index, ring_[index % std::ssize(ring_)]);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    failure_ = failure;
    if (!failure) ++filled_;
    changed_.notify_all();
    if (failure) return;
  }
}

}  // namespace disttrain
