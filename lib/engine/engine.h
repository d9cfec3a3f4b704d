#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/buckets.h"
#include "engine/replica.h"
#include "ops/loss.h"
#include "ps/client.h"
#include "store/persistence.h"

namespace disttrain {

// What the workers agree on once a step, before anything is applied. It rides with the gradients.
struct Vote {
  Tally tally{};
  bool finite = true;
  bool save = false;
  bool stop = false;

  Vote& operator+=(const Vote& other);
};

// Runs a plan on one worker. Every call but `on_gradient` is collective.
class Engine {
 public:
  // `cluster` has the workers and then the servers.
  Engine(const Graph& graph, const Plan& plan, const Origin& origin, Group& workers,
         Group& cluster);

  // Brings the weights that this batch needs up to date.
  std::span<const ParameterView> fetch(const Batch& batch);

  void on_gradient(int parameter) { buckets_.on_gradient(parameter); }

  // Sends gradients to their holders and returns all workers' votes together. The update is
  // applied only if that is finite.
  Vote commit(Vote vote, const Update& update);

  // Every holder writes its shard into the folder. Worker 0 gets their entries for the manifest.
  std::vector<std::string> save(const fs::path& folder);

  void stop_servers() { servers_.stop(); }

 private:
  void hold(Piece piece, const Origin& origin);
  void fetch_from_workers();
  bool is_table(Piece piece) const { return graph_.parameters[piece.parameter].is_table(); }
  bool is_readable(Piece piece) const { return !readable_[piece.parameter].empty(); }

  const Graph& graph_;
  Rule rule_;
  Group& workers_;
  ServerClient servers_;
  Replica replica_;
  Buckets buckets_;
  std::vector<std::unique_ptr<Holding>> holdings_;  // by parameter; null if none is held here

  // By parameter and part: tables that this worker reads in place, its own or in shared memory.
  std::vector<std::vector<RowView<const float>>> readable_;

  // By worker: the pieces whose gradients go to it, and those whose weights come from it.
  std::vector<std::vector<Piece>> sent_;
  std::vector<std::vector<Piece>> sharded_;
  std::vector<Message> outgoing_;
  bool shards_changed_ = true;
};

}  // namespace disttrain
