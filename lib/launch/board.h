#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "core/mapping.h"
#include "train/supervision.h"

namespace disttrain {

// Anonymous memory that a supervisor shares with its ranks: their orders, a request to stop, and
// each rank's signs of life and last words.
class Board {
 public:
  struct Slot {
    std::atomic<int64_t> heartbeats;
    std::atomic<int64_t> busy_nanoseconds;  // the CPU time of its main thread
    std::atomic<Phase> phase;
    std::atomic<int> failure_order;  // 1 for the first rank to fail; 0 if this one has not
    bool failure_is_effect;          // of another rank's failure
    std::array<char, 4000> failure;
  };

  Board(int ranks, std::string_view orders);
  explicit Board(Descriptor inherited);

  const Descriptor& descriptor() const { return file_; }
  std::string_view orders() const;
  Slot& slot(int rank) const;

  // The first signal stands.
  void request_stop(int signal) const;
  int stop_signal() const;

  void post_failure(int rank, std::string_view message, bool is_effect) const;

 private:
  struct Header;

  Header& header() const;

  Descriptor file_;
  Mapping memory_;
};

}  // namespace disttrain
