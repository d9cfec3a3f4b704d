#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/half.h"
#include "core/range.h"
#include "graph/parameter.h"

namespace disttrain {

// Who holds a parameter's master copy and optimizer state, and so updates it.
struct Placement {
  enum class Kind { replicated, sharded, served };

  Kind kind = Kind::replicated;
  int first_holder = 0;  // a worker if sharded, a server if served
  int parts = 1;         // held by consecutive holders

  std::string describe() const;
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

enum class Compression { none, fp16, bf16, powersgd };

// How gradients and weights travel between placements.
struct Traffic {
  int64_t bucket_bytes = 4'000'000;
  int64_t bucket_parameters = 0;  // if above 0, this sizes the buckets instead
  Compression compression = Compression::none;
  int64_t powersgd_rank = 4;
  int64_t staleness = 0;
  bool asynchronous = false;
  bool local_proxy = false;
  bool local_batch_norm = false;
  double clip_norm = 0;  // above 0, the holders agree on the gradient's norm before they apply it

  // Whether workers go on without waiting for one another.
  bool is_stale() const { return asynchronous || staleness > 0; }
  bool is_half() const {
    return compression == Compression::fp16 || compression == Compression::bf16;
  }
  HalfFormat half_format() const {
    return compression == Compression::fp16 ? HalfFormat::fp16 : HalfFormat::bf16;
  }
  std::optional<HalfFormat> dense_format() const {
    return is_half() ? std::optional(half_format()) : std::nullopt;
  }

  // Whether PowerSGD's two factors of a parameter are worth sending in its place.
  bool factorises(const Parameter& parameter) const;
};

// Where ranks are, by host number.
struct Hosts {
  std::vector<int> of_workers{};   // none if all are on one host
  std::vector<int> for_servers{};  // which are dealt out to these in turn
  bool has_server_tasks = false;   // then there is exactly one server for each of those

  static Hosts evenly(int workers, int hosts);
  int count() const;  // of those with workers
};

struct Plan {
  int workers = 1;
  int servers = 0;
  bool dedicated_servers = false;
  Traffic traffic{};
  std::vector<Placement> placements{};  // one for each parameter
  std::vector<std::string> reasons{};   // likewise; empty where the cost model is yet to choose

  Hosts hosts{};

  // Whether GPUs keep what their workers hold, and update it. Otherwise the hosts do.
  bool is_resident = false;

  // Ranks are the workers, and then the servers.
  int host_of(int rank) const;
  // Whether there are several hosts, of which some have several workers.
  bool is_layered() const { return hosts.count() > 1 && hosts.count() < workers; }
  // The workers that speak to the servers: with a proxy, the first of each host.
  std::vector<int> clients() const;

  bool uses(Placement::Kind kind) const;

  // The trained dense parameters that are replicated, last first: the order in which backward
  // finishes them.
  std::vector<int> replicated_dense(std::span<const Parameter> parameters) const;

  // Whether the replicated dense gradients are few enough to go to everyone with the vote.
  bool rides_with_vote(std::span<const Parameter> parameters) const;

  // Everything that a worker holds: replicated parameters, and its parts of sharded ones.
  std::vector<Piece> worker_pieces(int worker) const;
  std::vector<Piece> sharded_pieces(int worker) const;
  std::vector<Piece> server_pieces(int server) const;
};

}  // namespace disttrain
