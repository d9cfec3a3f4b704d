#include "plan/strategy.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "config/suggest.h"
#include "core/text.h"

namespace disttrain {
namespace {

using Rule = Strategy::Rule;

// In the order of Rule. An override names the strategy that treats everything by that rule.
constexpr std::array<const char*, 5> rule_words{"allreduce", "sharded", "ps", "ps_load_balancing",
                                                "partitioned_ps"};
constexpr std::array<const char*, 6> rule_reasons{"the strategy replicates it",
                                                  "the strategy shards it",
                                                  "the strategy uses the first server",
                                                  "that server was the lightest",
                                                  "the strategy splits it over all servers",
                                                  ""};

Rule rule_named(std::string_view word) {
  return static_cast<Rule>(std::ranges::find(rule_words, word) - rule_words.begin());
}

bool needs_servers(Rule rule) {
  return rule == Rule::first_server || rule == Rule::lightest_server || rule == Rule::all_servers;
}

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
    case Rule::cheapest:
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
  Option& overrides = options.add(
      "overrides", overrides_,
      "Places the parameters whose names match a shell-style pattern. The first match counts.");
  overrides.words = {rule_words.begin(), rule_words.end()};
  options.add("servers", servers_, "Server processes. By default, one a host.",
              {.min = 1, .max = 4096});
  options.add("dedicated", dedicated_, "Gives each server a core that no worker uses.");
  options.add("local_proxy", local_proxy_,
              "One worker of each host speaks to the servers for all: it sums their gradients "
              "first, and shares what it pulls. By default, where there are several hosts.");
  options.add("staleness", traffic_.staleness,
              "How many updates a worker's weights may lag behind. Inexact above 0.",
              {.max = 1000});
  options.add("asynchronous", traffic_.asynchronous,
              "Workers claim whole batches, and each is applied as it arrives. Inexact.");
  options.add("bucket_bytes", bucket_bytes_,
              "Replicated gradients are summed in buckets of about this size, each sent while "
              "backward still runs. By default, 4 MB.",
              at_least_one);
  options.add("chunk_size", chunk_size_, "Sizes those buckets by a count of parameters instead.",
              at_least_one);
  options.add_choice("compression", traffic_.compression,
                     "Compresses dense gradients, with error feedback. Inexact.",
                     {"none", "fp16", "bf16", "powersgd"});
  options.add("powersgd_rank", traffic_.powersgd_rank, "The rank of PowerSGD's factors.",
              {.min = 1, .max = 1024});
  options.add("local_batch_norm", traffic_.local_batch_norm,
              "Batch norm uses each worker's own statistics. Inexact.");
}

std::vector<Rule> Strategy::rules() const {
  std::vector<Rule> all{dense_, tables_};
  for (const auto& [pattern, word] : overrides_) all.push_back(rule_named(word));
  return all;
}

bool Strategy::may_use_servers() const { return std::ranges::any_of(rules(), needs_servers); }

void Strategy::check() const {
  const auto refuse = [](bool wrong, const char* key, const char* reason) {
    if (wrong) throw OptionError(key, "{}", reason);
  };
  const char* no_servers = "this strategy has no servers";
  refuse(servers_ && !may_use_servers(), "servers", no_servers);
  refuse(dedicated_ && !may_use_servers(), "dedicated", no_servers);
  refuse(local_proxy_ == true && !may_use_servers(), "local_proxy", no_servers);
  refuse(traffic_.asynchronous && traffic_.staleness > 0, "staleness",
         "asynchronous servers have no bound: choose one of the two");
  refuse(traffic_.is_stale() && !std::ranges::all_of(rules(), needs_servers),
         traffic_.asynchronous ? "asynchronous" : "staleness",
         "this needs every parameter on servers: use ps, ps_load_balancing or partitioned_ps");
  refuse(traffic_.is_stale() && local_proxy_ == true, "local_proxy",
         "a proxy makes workers wait for one another, which staleness is meant to avoid");

  const bool replicates =
      dense_ == Rule::cheapest || std::ranges::count(rules(), Rule::replicate) > 0;
  const char* bucket_key = chunk_size_ ? "chunk_size" : "bucket_bytes";
  const bool sizes_buckets = bucket_bytes_ || chunk_size_;
  refuse(bucket_bytes_ && chunk_size_, bucket_key, "give this or bucket_bytes, not both");
  refuse(sizes_buckets && !replicates, bucket_key, "this strategy has no allreduce to bucket");
  refuse(sizes_buckets && traffic_.compression != Compression::none, bucket_key,
         "compressed gradients are sent together, not in buckets");
  const bool powersgd = traffic_.compression == Compression::powersgd;
  refuse(powersgd && !replicates, "compression",
         "powersgd needs dense gradients summed by allreduce: use allreduce or parallax");
  refuse(!powersgd && traffic_.powersgd_rank != Traffic{}.powersgd_rank, "powersgd_rank",
         "this needs compression to be powersgd");
}

Plan Strategy::plan(std::span<const Parameter> parameters, int workers, const Hosts& hosts) const {
  Plan plan{.workers = workers,
            .dedicated_servers = dedicated_,
            .traffic = traffic_,
            .placements = std::vector<Placement>(parameters.size()),
            .reasons = std::vector<std::string>(parameters.size(), "every worker computes it")};
  plan.traffic.bucket_bytes = bucket_bytes_.value_or(traffic_.bucket_bytes);
  plan.traffic.bucket_parameters = chunk_size_.value_or(0);
  plan.hosts = hosts;
  plan.traffic.local_proxy = local_proxy_.value_or(plan.is_layered() && may_use_servers() &&
                                                   !traffic_.is_stale() && !traffic_.is_half());
  std::vector<int64_t> loads(hosts.has_server_tasks ? std::ssize(hosts.for_servers)
                                                    : servers_.value_or(hosts.count()));
  WordMap unused = overrides_;
  for (const int index : largest_first(parameters)) {
    const Parameter& parameter = parameters[index];
    if (!parameter.is_trained()) continue;
    Rule rule = parameter.is_table() ? tables_ : dense_;
    // Under compression, a dense parameter's placement would change the result.
    const bool compressed = !parameter.is_table() && traffic_.compression != Compression::none;
    if (rule == Rule::cheapest && compressed) rule = Rule::replicate;
    plan.reasons[index] = rule_reasons.at(static_cast<size_t>(rule));
    const auto match = std::ranges::find_if(
        overrides_, [&](const auto& given) { return matches(given.first, parameter.name); });
    if (match != overrides_.end()) {
      rule = rule_named(match->second);
      plan.reasons[index] = fmt::format("the override {}", excerpt(match->first));
      std::erase(unused, *match);
    }
    plan.placements[index] = place(rule, parameter, workers, loads);
    if (compressed && traffic_.is_half() && plan.traffic.local_proxy && needs_servers(rule)) {
      throw OptionError(
          "strategy.local_proxy",
          "a proxy sends exact sums, so {} could not be compressed: choose one of the two",
          parameter.name);
    }
  }
  if (!unused.empty()) {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) names.push_back(parameter.name);
    throw OptionError("strategy.overrides", "{} is the first match of no trained parameter.{}",
                      excerpt(unused[0].first), suggest(unused[0].first, names));
  }
  if (plan.uses(Placement::Kind::served)) plan.servers = static_cast<int>(loads.size());
  return plan;
}

const Catalogue<Strategy>& strategies() {
  using enum Strategy::Rule;
  static const Catalogue<Strategy> catalogue{
      entry({"auto", "Replicates or shards each parameter, whichever the cost model finds faster."},
            cheapest, cheapest),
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
