#pragma once

#include <atomic>
#include <cstdint>

#include "core/simd.h"

namespace disttrain {

// A count in shared memory that one process raises and another waits for. It may wrap around.
class alignas(cache_line) SharedCounter {
 public:
  void publish(uint32_t value);

  // Spins briefly, then sleeps: there may be more ranks than cores.
  void wait_for(uint32_t target);

 private:
  std::atomic<uint32_t> value_;
  std::atomic<uint32_t> sleeping_;
};

}  // namespace disttrain
