#include "plan/strategy.h"

#include <algorithm>
#include <numeric>

namespace disttrain {
namespace {

using Rule = Strategy::Rule;

bool needs_servers(Rule rule) { return rule != Rule::replicate && rule != Rule::shard; }

std::vector<int> largest_first(std::span<const Parameter> parameters) {
  std::vector<int> order(parameters.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return parameters[i].size(); });
  return order;
}

Placement place(Rule rule, const Parameter& parameter, int workers, std::vector<int64_t>& loads) {
  using enum Placement::Kind;
  switch (rule) {
    case Rule::replicate:
      break;
    case Rule::shard:
      return {.kind = sharded, .parts = workers};
    case Rule::first_server:
      return {.kind = served};
    case Rule::lightest_server: {
      const auto lightest = std::ranges::min_element(loads);
      *lightest += parameter.size();
      return {.kind = served, .first_holder = static_cast<int>(lightest - loads.begin())};
    }
    case Rule::all_servers:
      return {.kind = served, .parts = static_cast<int>(loads.size())};
  }
  return {};
}

Entry<Strategy> entry(TypeName type, Rule dense, Rule tables) {
  return {std::move(type), [=] { return std::make_unique<Strategy>(dense, tables); }};
}

}  // namespace

void Strategy::declare(Options& options) {
  if (needs_servers(dense_) || needs_servers(tables_)) {
    options.add("servers", servers_, "Server processes.", {.min = 1, .max = 1024});
  }
  if (dense_ == Rule::replicate) {
    options.add("bucket_bytes", bucket_bytes_,
                "Dense gradients are summed in buckets of about this size, each sent while "
                "backward still runs.",
                at_least_one);
  }
}

Plan Strategy::plan(std::span<const Parameter> parameters, int workers) const {
  Plan plan{.workers = workers,
            .bucket_bytes = bucket_bytes_,
            .placements = std::vector<Placement>(parameters.size())};
  std::vector<int64_t> loads(servers_);
  for (const int index : largest_first(parameters)) {
    const Parameter& parameter = parameters[index];
    if (!parameter.is_trained()) continue;
    plan.placements[index] =
        place(parameter.is_table() ? tables_ : dense_, parameter, workers, loads);
  }
  if (plan.uses(Placement::Kind::served)) plan.servers = static_cast<int>(servers_);
  return plan;
}

const Catalogue<Strategy>& strategies() {
  using enum Strategy::Rule;
  static const Catalogue<Strategy> catalogue{
      entry({"auto", "Replicates dense parameters and shards embedding tables."}, replicate, shard),
      entry(
          {"allreduce", "Every worker holds everything, and gradients are summed.", {"AllReduce"}},
          replicate, replicate),
      entry({"sharded",
             "Optimizer state and tables are held once, across the workers.",
             {"PartitionedAR", "RandomAxisPartitionAR"}},
            shard, shard),
      entry({"ps", "Everything lives on the first parameter server.", {"PS"}}, first_server,
            first_server),
      entry({"ps_load_balancing",
             "Whole parameters, largest first, go to the lightest server.",
             {"PSLoadBalancing"}},
            lightest_server, lightest_server),
      entry({"partitioned_ps",
             "Every parameter is split across all servers.",
             {"PartitionedPS", "UnevenPartitionedPS"}},
            all_servers, all_servers),
      entry({"parallax",
             "Dense parameters by allreduce; tables split across all servers.",
             {"Parallax"}},
            replicate, all_servers),
  };
  return catalogue;
}

}  // namespace disttrain
