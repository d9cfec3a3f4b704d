#include "plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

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

std::string Placement::describe() const {
  if (kind == Kind::replicated) return "replicated";
  if (kind == Kind::sharded) return "sharded";
  if (parts == 1) return fmt::format("server {}", first_holder);
  return fmt::format("servers {} to {}", first_holder, first_holder + parts - 1);
}

bool Traffic::factorises(const Parameter& parameter) const {
  if (compression != Compression::powersgd || !parameter.is_trained_dense()) return false;
  const int64_t rows = parameter.shape[0];
  return 2 * powersgd_rank * (rows + parameter.size() / rows) <= parameter.size();
}

Hosts Hosts::evenly(int workers, int hosts) {
  Hosts made;
  for (int host = 0; host < hosts; ++host) {
    made.of_workers.resize(Range{0, workers}.part(host, hosts).end, host);
    made.for_servers.push_back(host);
  }
  return made;
}

int Hosts::count() const {
  std::vector<bool> used(of_workers.empty() ? 0 : std::ranges::max(of_workers) + 1);
  for (const int host : of_workers) used[host] = true;
  return std::max(1, static_cast<int>(std::ranges::count(used, true)));
}

int Plan::host_of(int rank) const {
  if (hosts.of_workers.empty()) return 0;
  return rank < workers ? hosts.of_workers[rank]
                        : hosts.for_servers[(rank - workers) % hosts.for_servers.size()];
}

std::vector<int> Plan::clients() const {
  std::vector<int> found;
  std::set<int> seen;
  for (int worker = 0; worker < workers; ++worker) {
    if (seen.insert(host_of(worker)).second || !traffic.local_proxy) found.push_back(worker);
  }
  return found;
}

std::vector<int> Plan::replicated_dense(std::span<const Parameter> parameters) const {
  std::vector<int> found;
  for (int index = static_cast<int>(parameters.size()) - 1; index >= 0; --index) {
    if (parameters[index].is_trained_dense() &&
        placements[index].kind == Placement::Kind::replicated) {
      found.push_back(index);
    }
  }
  return found;
}

bool Plan::rides_with_vote(std::span<const Parameter> parameters) const {
  int64_t floats = 0;
  for (const int index : replicated_dense(parameters)) floats += parameters[index].size();
  return workers > 1 && !is_layered() && traffic.compression == Compression::none &&
         floats * (workers - 1) <= 1 << 15;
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
