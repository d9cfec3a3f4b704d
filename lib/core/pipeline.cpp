#include "core/pipeline.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

namespace disttrain {
namespace {

// Keeps the exception of the lowest index, so that a message does not depend on timing.
class FirstFailure {
 public:
  void attempt(int64_t index, const std::function<void()>& action) {
    if (index >= index_) return;
    try {
      action();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (index >= index_) return;
      index_ = index;
      exception_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 private:
  std::mutex mutex_;
  std::atomic<int64_t> index_ = std::numeric_limits<int64_t>::max();
  std::exception_ptr exception_;
};

void on_all_cores(int64_t most_threads, const std::function<void()>& body) {
  cpu_set_t allowed;
  const int64_t cores =
      ::sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  std::vector<std::jthread> helpers;
  for (int64_t started = 1; started < std::min(cores, most_threads); ++started) {
    helpers.emplace_back(body);
  }
  body();
}

}  // namespace

void run_pipeline(const std::function<Stage()>& next) {
  constexpr int64_t most_threads = 16;  // more would only wait for the serial parts
  FirstFailure failure;
  std::mutex starting;
  std::mutex concluding;
  std::condition_variable turn;
  int64_t started = 0;
  int64_t concluded = 0;
  bool exhausted = false;

  on_all_cores(most_threads, [&] {
    while (true) {
      std::unique_lock start(starting);
      const int64_t index = started;
      Stage stage;
      if (!exhausted) failure.attempt(index, [&] { stage = next(); });
      exhausted = !stage;
      if (exhausted) return;
      ++started;
      start.unlock();

      Conclusion conclusion;
      failure.attempt(index, [&] { conclusion = stage(); });
      std::unique_lock end(concluding);
      turn.wait(end, [&] { return concluded == index; });
      failure.attempt(index, conclusion);
      ++concluded;
      turn.notify_all();
    }
  });
  failure.rethrow();
}

void for_each_task(int64_t count, const std::function<void(int64_t)>& work) {
  FirstFailure failure;
  std::atomic<int64_t> next = 0;
  on_all_cores(count, [&] {
    for (int64_t index = next++; index < count; index = next++) {
      failure.attempt(index, [&] { work(index); });
    }
  });
  failure.rethrow();
}

}  // namespace disttrain
