#include "plan/plan.h"

#include <algorithm>

namespace disttrain {
namespace {

std::vector<Piece> pieces_of(const Plan& plan, Placement::Kind kind, int holder) {
  std::vector<Piece> pieces;
  for (int index = 0; index < std::ssize(plan.placements); ++index) {
    const Placement& placement = plan.placements[index];
    const int part = holder - placement.first_holder;
    if (placement.kind == kind && part >= 0 && part < placement.parts) {
      pieces.push_back({index, part, placement.parts});
    }
  }
  return pieces;
}

}  // namespace

Rows Piece::rows(const Parameter& whole) const {
  const int64_t count = whole.row_count();
  if (whole.is_table()) return {part, parts, divide_up(std::max<int64_t>(count - part, 0), parts)};
  const Range range = Range{0, count}.part(part, parts);
  return {range.begin, 1, range.size()};
}

bool Plan::uses(Placement::Kind kind) const {
  return std::ranges::count(placements, kind, &Placement::kind) > 0;
}

std::vector<Piece> Plan::worker_pieces(int worker) const {
  std::vector<Piece> pieces = pieces_of(*this, Placement::Kind::replicated, 0);
  std::ranges::copy(sharded_pieces(worker), std::back_inserter(pieces));
  return pieces;
}

std::vector<Piece> Plan::sharded_pieces(int worker) const {
  return pieces_of(*this, Placement::Kind::sharded, worker);
}

std::vector<Piece> Plan::server_pieces(int server) const {
  return pieces_of(*this, Placement::Kind::served, server);
}

}  // namespace disttrain
