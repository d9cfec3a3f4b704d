#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/stopwatch.h"
#include "launch/board.h"

namespace disttrain {

// Whether some ranks are getting anywhere.
struct Activity {
  int64_t work = 0;         // grows while they do
  bool is_excused = false;  // one may be waiting for a disk, which a restart would not cure

  Activity& operator+=(const Activity& other) {
    work += other.work;
    is_excused = is_excused || other.is_excused;
    return *this;
  }
};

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

  Activity activity_of(const std::vector<Watched>& ranks) const;

  // Call a few times a second, with the ranks still running here and the activity of the whole job.
  // Returns what is wrong, if anything.
  std::optional<std::string> check(const std::vector<Watched>& ranks, Activity activity);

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
