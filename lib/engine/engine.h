#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/buckets.h"
#include "engine/compressor.h"
#include "engine/replica.h"
#include "ops/loss.h"
#include "ps/client.h"
#include "store/chief_disk.h"

namespace disttrain {

// What the workers agree on once a step, before anything is applied. It rides with the gradients.
struct Vote {
  Tally tally{};
  bool finite = true;
  bool save = false;
  bool stop = false;
  bool out_of_time = false;

  Vote& operator+=(const Vote& other);
};

// The groups that a worker is in. One worker alone needs no more than their defaults.
struct Groups {
  Group workers{};
  Group cluster{};  // the workers and then the servers
  Group host{};     // the workers that share a proxy
};

// Runs a plan on one worker. Unless the plan is stale, all workers make each call together.
class Engine {
 public:
  Engine(const Graph& graph, const Plan& plan, const Origin& origin, Groups& groups);

  // Brings the weights that these passes need up to date, for a step or else for evaluation.
  void fetch(std::span<const Batch> passes, int64_t step = 0);

  const Graph& graph() const { return graph_; }
  const Plan& plan() const { return plan_; }
  Rule rule() const { return rule_; }
  Group& workers() { return workers_; }
  // Null for a parameter of which nothing is held here.
  Holding* holding(int parameter) { return holdings_[parameter].get(); }
  Replica& replica() { return replica_; }
  ServerClient& servers() { return servers_; }
  void on_gradient(int parameter) { buckets_.on_gradient(parameter); }

  // Sends gradients to their holders and returns all workers' votes together. The update is
  // applied only if that is finite.
  Vote commit(Vote vote, Update update);

  // The stale modes' commit: it waits for no one. Returns whether the gradients were finite.
  bool push(const Tally& tally, const Update& update);

  // Gives every worker the first one's batch norm statistics, where each keeps its own.
  void share_buffers();

  // Every holder takes its weights from the checkpoint.
  void load(const fs::path& folder);

  // Every holder writes its shard into the folder. Worker 0 gets their entries for the manifest.
  std::vector<std::string> save(const fs::path& folder);

 private:
  std::vector<int> bucketed() const;
  void hold(Piece piece);
  void fill(Rule rule, const RowSource& source);
  void fetch_from_workers();
  float agree_on_clip();
  bool is_table(Piece piece) const { return graph_.parameters[piece.parameter].is_table(); }
  bool is_readable(Piece piece) const { return !readable_[piece.parameter].empty(); }

  const Graph& graph_;
  const Plan& plan_;
  Rule rule_;
  Group& workers_;
  ChiefDisk disk_;
  ServerClient servers_;
  Replica replica_;
  Compressor compressor_;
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
