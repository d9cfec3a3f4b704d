#include "launch/fit.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/row_index.h"
#include "core/text.h"
#include "plan/residence.h"

namespace disttrain {
namespace {

// By table, the mean count of distinct ids in some real batches. They are drawn with a seed of
// their own, so that the plan does not depend on the run's.
std::vector<double> count_touched(const Job& job, int shares) {
  constexpr int64_t enough_rows = 20'000;
  const std::vector<Parameter>& parameters = job.graph.parameters;
  std::vector<double> totals(parameters.size());
  const int tries =
      static_cast<int>(std::clamp<int64_t>(enough_rows * shares / job.batch_size, 1, 64));
  Batch batch;
  RowIndex index;
  std::vector<int64_t> slots;
  for (int attempt = 0; attempt < tries; ++attempt) {
    const auto share = static_cast<int>(int64_t{attempt} * shares / tries);
    const int64_t start = attempt % (job.train_size() / job.batch_size) * job.batch_size;
    job.dataset->fill({Split::train, {start, start + job.batch_size}, Random(0), share, shares},
                      batch);
    for (size_t table = 0; table < parameters.size(); ++table) {
      if (!parameters[table].is_table()) continue;
      const std::vector<int64_t>& ids = batch.inputs[parameters[table].input].ids;
      index.reset(std::min(std::ssize(ids), parameters[table].row_count()));
      index.add(ids, slots);
      totals[table] += static_cast<double>(index.distinct().size()) / tries;
    }
  }
  return totals;
}

Workload workload_of(const Job& job) {
  Workload workload{.graph = job.graph,
                    .rows = job.batch_size,
                    .passes = job.settings.accumulation_steps,
                    .state_count = state_count(job.settings.optimizer->rule()),
                    .is_on_gpus = job.settings.uses_gpus()};
  if (job.graph.signature.is_graph) {
    Batch batch;
    job.dataset->fill({.positions = {0, job.batch_size}}, batch);
    for (const Hop& hop : batch.hops) {
      workload.edges += std::ssize(hop.incoming.neighbours) / std::ssize(batch.hops);
      workload.sampled_rows.push_back(hop.sources());
    }
    workload.rows = std::ssize(batch.labels);
  }
  workload.touched = [&job, known = std::map<int, std::vector<double>>()](int table,
                                                                          int shares) mutable {
    if (!known.contains(shares)) known[shares] = count_touched(job, shares);
    return known[shares][table];
  };
  return workload;
}

void keep_placements(Job& job, const Json& state) {
  const Json& config = state.at("config");
  if (config.at("strategy").at("type") != job.settings.strategy.type ||
      config.at("cluster").at("workers") != job.plan.workers)
    return;
  for (size_t index = 0; index < job.plan.placements.size(); ++index) {
    if (!job.plan.reasons[index].empty()) continue;
    for (const Placement placement :
         {Placement{}, {Placement::Kind::sharded, 0, job.plan.workers}}) {
      if (state.at("plan").at(job.graph.parameters[index].name) != placement.describe()) continue;
      job.plan.placements[index] = placement;
      job.plan.reasons[index] = "as before the run was resumed";
    }
  }
}

// Workers a host to choose from: one a core, or under `auto` any even split of the cores.
std::vector<int64_t> splits_of(const Job& job, int64_t cores) {
  const int64_t most = std::max<int64_t>(1, cores / job.settings.cluster.threads.value_or(1));
  if (job.settings.cluster.threads || !job.settings.strategy->is_automatic()) return {most};
  std::vector<int64_t> splits;
  for (int64_t threads = 1; threads <= cores; ++threads) {
    if (splits.empty() || splits.back() != cores / threads) splits.push_back(cores / threads);
  }
  return splits;
}

}  // namespace

Estimate fit(Job& job, const Machine& machine, const Checkpoint* resumed) {
  const ClusterSettings given = job.settings.cluster;
  const auto hosts = static_cast<int>(machine.hosts);
  const Plan alone =
      job.settings.strategy->plan(job.graph.parameters, hosts, Hosts::evenly(hosts, hosts));
  const int64_t cores =
      machine.cores_per_host - (alone.dedicated_servers ? divide_up(alone.servers, hosts) : 0);
  if (cores < 1) {
    throw InputError("strategy.dedicated: {} would leave none of {} to the workers",
                     counted(alone.servers, "server"), counted(machine.cores_per_host, "core"));
  }
  const Workload workload = workload_of(job);
  const auto try_workers = [&](int64_t workers) {
    const auto threads = static_cast<int>(
        given.threads.value_or(std::max<int64_t>(1, cores / divide_up(workers, hosts))));
    job.place(static_cast<int>(workers), threads, hosts);
    const CostModel model(workload, machine, threads, !given.uses_gloo());
    if (resumed != nullptr) keep_placements(job, resumed->state());
    if (workload.is_on_gpus) {
      const auto sharers = static_cast<double>(divide_up(workers, hosts * machine.gpus_per_host));
      settle_on_gpus(workload,
                     1e9 * given.gpu_state_gb.value_or(machine.gpu_memory_gb / 2) / sharers,
                     job.plan);
    }
    model.complete(job.plan);
    const Estimate estimate = model.estimate(job.plan);
    return std::pair(estimate, model.fits(estimate));
  };
  if (given.workers) return try_workers(*given.workers).first;

  std::vector<int64_t> counts =
      workload.is_on_gpus ? std::vector{machine.gpus_per_host} : splits_of(job, cores);
  for (int64_t& count : counts) count = std::clamp<int64_t>(count * hosts, 1, workload.rows);
  const auto cost = [&](int64_t workers) {
    const auto [estimate, fits] = try_workers(workers);
    return std::pair(!fits, estimate.seconds());
  };
  return try_workers(std::ranges::min(counts, {}, cost)).first;
}

void check_memory(const Estimate& estimate, const HostLoad& load) {
  if (load.memory <= load.memory_gb * 1e9) return;
  const double others = load.memory - static_cast<double>(load.workers) * estimate.worker_memory;
  throw InputError(
      "this plan needs {} on a host, which has {}: {} for each of {}{}. Try the strategy sharded, "
      "fewer workers, or accumulation_steps",
      human_bytes(load.memory), human_bytes(load.memory_gb * 1e9),
      human_bytes(estimate.worker_memory), counted(load.workers, "worker"),
      others > 1 ? ", and " + human_bytes(others) + " for servers or the evaluator" : "");
}

}  // namespace disttrain
