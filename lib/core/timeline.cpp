#include "core/timeline.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <string_view>

namespace disttrain {

void Timeline::add(const char* name, double start, int64_t step) {
  thread_local const int64_t thread =
      ::syscall(SYS_gettid) - ::getpid();  // glibc 2.28 has no gettid
  Event event{{}, start, watch_.seconds(), thread, step};
  std::string_view(name).copy(event.name.data(), event.name.size() - 1);
  const std::scoped_lock lock(mutex_);
  if (events_.size() < most_events) events_.push_back(event);
}

}  // namespace disttrain
