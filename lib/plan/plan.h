#pragma once

#include <vector>

#include "core/range.h"
#include "graph/parameter.h"

namespace disttrain {

// Who holds a parameter's master copy and optimizer state, and so updates it.
struct Placement {
  enum class Kind { replicated, sharded, served };

  Kind kind = Kind::replicated;
  int first_holder = 0;  // a worker if sharded, a server if served
  int parts = 1;         // held by consecutive holders

  bool operator==(const Placement&) const = default;
};

// What one holder has of one parameter.
struct Piece {
  int parameter;
  int part = 0;
  int parts = 1;

  // A table's rows are dealt out in turn, so that hot ones spread. Other parameters are cut.
  Rows rows(const Parameter& whole) const;
};

struct Plan {
  int workers = 1;
  int servers = 0;
  int64_t bucket_bytes = 0;
  std::vector<Placement> placements{};  // one for each parameter

  bool uses(Placement::Kind kind) const;

  // Everything that a worker holds: replicated parameters, and its parts of sharded ones.
  std::vector<Piece> worker_pieces(int worker) const;
  std::vector<Piece> sharded_pieces(int worker) const;
  std::vector<Piece> server_pieces(int server) const;
};

}  // namespace disttrain
