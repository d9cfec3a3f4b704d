#pragma once

#include <array>
#include <atomic>
#include <string_view>

#include "core/mapping.h"

namespace disttrain {

// Anonymous memory that a supervisor shares with its ranks: their orders, a request to stop, and
// each rank's last words.
class Board {
 public:
  struct Failure {
    std::atomic<int> order;  // 1 for the first rank to fail; 0 if this one has not
    bool is_effect;          // of another rank's failure
    std::array<char, 4000> message;
  };

  Board(int ranks, std::string_view orders);
  explicit Board(Descriptor inherited);

  const Descriptor& descriptor() const { return file_; }
  std::string_view orders() const;

  // The first signal stands.
  void request_stop(int signal) const;
  int stop_signal() const;

  void post_failure(int rank, std::string_view message, bool is_effect) const;
  const Failure& failure(int rank) const { return failures()[rank]; }

 private:
  struct Header;

  Header& header() const;
  Failure* failures() const;

  Descriptor file_;
  Mapping memory_;
};

}  // namespace disttrain
