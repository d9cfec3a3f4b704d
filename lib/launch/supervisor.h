#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "core/error.h"
#include "launch/board.h"
#include "launch/cores.h"
#include "launch/watchdog.h"

namespace disttrain {

// A rank died or froze without a fault of the job's own, so another attempt may well succeed.
class RankLost : public Error {
 public:
  using Error::Error;

  bool is_effect = false;  // it only lost a connection
};

struct RankSpec {
  std::string role;
  int index;
  Cpus cpus;
  int threads;
};

// Starts ranks as copies of this executable, and sees to it that none outlives the job.
class Supervisor {
 public:
  // Takes over the stop signals, so it must be made before any thread is.
  Supervisor();
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor() { kill_all(); }

  enum class Outcome {
    finished,
    abandoned,   // at a second Ctrl-C
    called_off,  // by another node
  };

  // The job's other nodes. `look` is called a few times a second, adds their activity to that of
  // this one, and returns false to call the attempt off.
  struct Others {
    std::function<bool(Activity&)> look;
    std::function<bool()> are_running = [] { return false; };
  };

  // If a rank fails, ends the rest and throws the first cause. The ranks keep `held` open while
  // they live.
  Outcome run(const std::vector<RankSpec>& specs, const Board& board, const Descriptor& held,
              double timeout_seconds, const Others& others);

  int stop_signal() const { return stop_signal_; }
  double peak_memory() const { return peak_memory_; }

 private:
  struct Rank {
    std::string name;
    pid_t pid;
    bool running = true;
    int status = 0;
  };

  // Collects ranks that have ended, and says whether one has failed.
  bool reap();
  [[noreturn]] void fail(const Board& board);
  void kill_all();

  sigset_t signals_{};
  std::vector<Rank> ranks_;
  int stop_signal_ = 0;
  double peak_memory_ = 0;
};

}  // namespace disttrain
