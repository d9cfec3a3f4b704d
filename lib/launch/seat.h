#pragma once

#include <functional>
#include <optional>
#include <string>

#include "comm/address.h"

namespace disttrain {

// This process's place in a job of several. Each such process is a node, and supervises its own
// ranks.
struct Seat {
  enum class Role {
    host,  // runs as many workers as suit it
    worker,
    server,
    evaluator,
  };

  std::string launcher{};  // for messages; empty if this process is alone
  int node = 0;            // node 0 is the chief, which has the run's folder
  int nodes = 1;
  Role role = Role::host;
  Endpoint coordinator{};
  std::string job{};  // tells this job's nodes from another's, if the launcher has a name for it
  bool is_on_one_host = false;      // for certain
  bool is_store_taken = false;      // the launcher has a store of its own at `coordinator`
  bool may_have_evaluator = false;  // as a further node, which is not counted in `nodes`

  bool is_chief() const { return node == 0; }
};

bool has_controlling_terminal();

// What the user says on the command line, and from where.
struct SeatFlags {
  std::optional<int> node_rank{};
  std::optional<int> nodes{};
  std::string coordinator{};
  bool has_terminal = has_controlling_terminal();
};

using Environment = std::function<const char*(const char*)>;

// From the flags, or else from the variables of whichever launcher started this process.
Seat find_seat(const SeatFlags& flags, const Environment& environment);

// The first name of a Slurm host list, such as "gpu[07-12,15],login".
std::string first_slurm_host(const std::string& list);

}  // namespace disttrain
