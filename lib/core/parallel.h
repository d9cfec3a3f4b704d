#pragma once

#include <algorithm>
#include <cstdint>

#include "core/range.h"

namespace disttrain {

// Calls body(chunk) for consecutive chunks of [0, count), on the rank's compute threads. The chunks
// do not depend on the number of threads, so sums over them do not either.
template <class Body>
void for_each_chunk(int64_t count, int64_t chunk_size, const Body& body) {
  const int64_t chunks = divide_up(count, chunk_size);
  const auto run = [&](int64_t index) {
    body(Range{index * chunk_size, std::min(count, (index + 1) * chunk_size)});
  };
  if (chunks < 4) {  // not worth waking threads for
    for (int64_t index = 0; index < chunks; ++index) run(index);
    return;
  }
#pragma omp parallel for schedule(static)
  for (int64_t index = 0; index < chunks; ++index) run(index);
}

// A chunk size, in rows, that amounts to a few microseconds of work.
constexpr int64_t rows_per_chunk(int64_t width) { return divide_up(int64_t{1} << 15, width); }

}  // namespace disttrain
