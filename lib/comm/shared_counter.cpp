#include "comm/shared_counter.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/stopwatch.h"

namespace disttrain {
namespace {

// Longer than workers usually differ over a small step. Waking a sleeper takes about 50 µs.
constexpr double spin_seconds = 1e-3;

bool reached(uint32_t value, uint32_t target) { return static_cast<int32_t>(value - target) >= 0; }

// std::atomic's own wait works only within one process.
void futex(std::atomic<uint32_t>& word, int operation, uint32_t value) {
  ::syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

}  // namespace

void SharedCounter::publish(uint32_t value) {
  value_.store(value);
  if (sleeping_.load() != 0) futex(value_, FUTEX_WAKE, 1);
}

void SharedCounter::wait_for(uint32_t target) {
  if (reached(value_.load(), target)) return;
  // Yielding gives the core to a prefetcher, or to the very rank that is awaited.
  for (const Stopwatch watch; watch.seconds() < spin_seconds; ::sched_yield()) {
    if (reached(value_.load(), target)) return;
  }
  sleeping_.store(1);
  for (uint32_t seen = value_.load(); !reached(seen, target); seen = value_.load()) {
    futex(value_, FUTEX_WAIT, seen);
  }
  sleeping_.store(0);
}

}  // namespace disttrain
