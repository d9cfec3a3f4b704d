#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stopwatch.h"
#include "launch/board.h"

namespace disttrain {

// Finds ranks that live but get nowhere. A rank's heart beats on a thread of its own, so work that
// merely takes long never looks like that.
class Watchdog {
 public:
  struct Watched {
    int rank;
    std::string name;
    bool trains;  // or else its activity says nothing of the job's
  };

  Watchdog(const Board& board, double timeout_seconds) : board_(board), timeout_(timeout_seconds) {}

  // Call a few times a second with the ranks still running. Returns what is wrong, if anything.
  std::optional<std::string> check(const std::vector<Watched>& ranks);

 private:
  struct Silence {
    int64_t last_count = 0;
    double seconds = 0;

    double update(int64_t count, double elapsed);
  };

  const Board& board_;
  double timeout_;
  Stopwatch since_check_;
  std::vector<Silence> heartbeats_;
  Silence work_;
};

}  // namespace disttrain
