#pragma once

#include <cstdint>
#include <functional>

// Coarse work on all cores that the process may use. Unlike OpenMP's, these threads end with the
// call, so none is left to catch a signal that the supervisor waits for.
namespace disttrain {

// Work that may run beside other work, and then its conclusion, which runs alone and in order.
using Conclusion = std::function<void()>;
using Stage = std::function<Conclusion()>;

// Calls `next`, one call at a time, until it gives no stage. Of several exceptions, the one from
// the earliest stage is thrown.
void run_pipeline(const std::function<Stage()>& next);

// consume(work(0)), consume(work(1)), ..., with the work in parallel.
template <class Work, class Consume>
void map_in_order(int64_t count, const Work& work, const Consume& consume) {
  int64_t started = 0;
  run_pipeline([&]() -> Stage {
    if (started == count) return {};
    return [&, index = started++]() -> Conclusion {
      return [&, result = work(index)]() mutable { consume(result); };
    };
  });
}

// work(0), work(1), ..., in parallel.
void for_each_task(int64_t count, const std::function<void(int64_t)>& work);

}  // namespace disttrain
