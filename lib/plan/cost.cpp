#include "plan/cost.h"

#include <algorithm>

#include "core/text.h"

namespace disttrain {
namespace {

using enum Placement::Kind;

// The messages of comm/message.h, engine/engine.h and ps/protocol.h. A test counts the real ones.
constexpr double array_bytes = 8;
constexpr double vote_bytes = array_bytes + 32;
constexpr double request_bytes = array_bytes + 72;

constexpr double node_seconds = 6e-6;   // dispatch and autograd, however small the node
constexpr double row_seconds = 15e-9;   // finding a row, and waiting for memory
constexpr double piece_seconds = 1e-6;  // handling one more piece of a message
constexpr double process_memory = 60e6;

double real(int64_t count) { return static_cast<double>(count); }

}  // namespace

CostModel::CostModel(const Workload& workload, Machine machine, int threads, bool shared_memory)
    : workload_(workload),
      computation_(workload),
      machine_(std::move(machine)),
      threads_(threads),
      shared_memory_(shared_memory) {}

// Threads pay on long loops only, and never as well as workers.
double CostModel::speed_up(double seconds) const {
  return 1 + (threads_ - 1) * 0.8 * seconds / (seconds + threads_ * 50e-6);
}

// For bytes that are spread evenly over the pairs of workers, but for sums of `summed` bytes, which
// go round a ring of the hosts. A host's workers share its network link.
double CostModel::wire_seconds(const Plan& plan, double bytes, double summed, double rounds) const {
  const double hosts = real(machine_.hosts);
  const double workers = plan.workers;
  const double neighbours = std::max(0.0, workers / hosts - 1);
  if (hosts == 1) return machine_.local.seconds(bytes / workers, rounds * neighbours);
  const double far_share = workers > 1 ? 1 - neighbours / (workers - 1) : 0;
  const double ring = shared_memory_ ? hosts : workers;
  const double on_link =
      (bytes - 2 * (workers - 1) * summed) * far_share / hosts + 2 * summed * (ring - 1) / ring;
  return machine_.local.seconds(bytes * (1 - far_share) / workers, rounds * neighbours) +
         machine_.network.seconds(on_link, rounds);
}

// How many ranks speak to the servers for one step. An asynchronous worker has a step to itself.
int CostModel::clients_of(const Plan& plan) const {
  if (plan.traffic.asynchronous) return 1;
  return plan.traffic.local_proxy ? std::min(plan.workers, static_cast<int>(machine_.hosts))
                                  : plan.workers;
}

CostModel::Charge CostModel::dense_charge(const Plan& plan, const Parameter& parameter,
                                          Placement placement, bool rides) const {
  const double workers = plan.workers;
  const double size = real(parameter.size());
  const double weights = 4 * size;
  const double gradient = plan.traffic.is_half() ? weights / 2 : weights;
  const double framing = array_bytes * placement.parts;
  const double update = copy_seconds(size * (1 + workload_.state_count));
  if (placement.kind == served) {
    const double clients = clients_of(plan);
    const double both_ways = gradient + weights + 2 * framing;
    return {.with_servers = clients * both_ways,
            .to_proxy = plan.traffic.local_proxy ? (workers - clients) * both_ways : 0,
            .update_seconds = update + copy_seconds(size * clients)};
  }
  if (placement.kind == sharded) {
    return {.between_workers = (workers - 1) * (gradient + weights + 2 * framing),
            .update_seconds = update / speed_up(update / workers)};
  }
  double sent = 2 * gradient;
  if (plan.traffic.is_half()) sent += 2 * array_bytes * workers;
  if (rides) sent = workers * (gradient + framing);
  if (plan.traffic.factorises(parameter)) {
    sent = 8 * real(plan.traffic.powersgd_rank) *
           (real(parameter.shape[0]) + size / real(parameter.shape[0]));
  }
  return {.between_workers = (workers - 1) * sent,
          .summed = rides || plan.traffic.is_half() ? 0 : sent / 2,
          .update_seconds = update / speed_up(update)};
}

CostModel::Charge CostModel::table_charge(const Plan& plan, int table, Placement placement) const {
  const double workers = plan.workers;
  const double width = real(workload_.graph.parameters[table].row_width());
  const auto message = [&](int shares) {  // some rows' ids and values
    return workload_.touched(table, shares) * (8 + 4 * width) + 2 * array_bytes * placement.parts;
  };
  const double update = workload_.touched(table, 1) *
                            (row_seconds + copy_seconds(width * (1 + workload_.state_count))) +
                        workers * workload_.touched(table, plan.workers) * copy_seconds(width);
  const double own = message(plan.workers);
  if (placement.kind == served) {
    const int clients = clients_of(plan);
    return {.with_servers = 2 * clients * message(clients),
            .to_proxy = plan.traffic.local_proxy ? 2 * (workers - clients) * own : 0,
            .update_seconds = update};
  }
  const double copies = placement.kind == replicated ? workers : reads_in_place() ? 1 : 2;
  return {.between_workers = (workers - 1) * copies * own, .update_seconds = update};
}

CostModel::Charge CostModel::charge(const Plan& plan, int index, Placement placement,
                                    bool rides) const {
  const Parameter& parameter = workload_.graph.parameters[index];
  if (!parameter.is_trained()) return {};
  return parameter.is_table() ? table_charge(plan, index, placement)
                              : dense_charge(plan, parameter, placement, rides);
}

Estimate CostModel::estimate(const Plan& plan) const {
  const Graph& graph = workload_.graph;
  const double workers = plan.workers;
  const double pairs = workers * (workers - 1);
  Estimate result;

  const double nodes = real(std::ssize(graph.nodes) * workload_.passes);
  const double work = (computation_.flops * 1e-9 / machine_.core_gflops +
                       copy_seconds(computation_.floats_moved) / 2) /
                      workers;
  const double crowding =
      std::max(1.0, workers * threads_ / real(machine_.hosts * machine_.cores_per_host));
  result.compute_seconds = crowding * (nodes * node_seconds + work / speed_up(work / nodes));

  const bool rides = plan.rides_with_vote(workload_.graph.parameters);
  const double norms = plan.traffic.local_batch_norm ? 0 : 1;
  double between_workers = pairs * (vote_bytes + norms * computation_.norm_bytes) +
                           (workers - 1) * computation_.gathered_bytes;
  if (plan.traffic.is_stale()) between_workers = 0;
  double rounds = 1 + norms * computation_.norm_rounds + computation_.gather_rounds +
                  (rides ? 0 : 2) + (plan.traffic.clip_norm > 0 ? 1 : 0);
  double summed = 0;
  double fetch_rounds = 0;
  double to_proxy = 0;
  const double clients = clients_of(plan);
  std::vector<Charge> servers(plan.servers, {.with_servers = 2 * clients * request_bytes});
  for (int index = 0; index < std::ssize(graph.parameters); ++index) {
    const Placement placement = plan.placements[index];
    const Charge own = charge(plan, index, placement, rides);
    between_workers += own.between_workers;
    summed += own.summed;
    to_proxy += own.to_proxy;
    if (placement.kind == sharded) {
      const bool asks = graph.parameters[index].is_table() && !reads_in_place();
      fetch_rounds = std::max(fetch_rounds, asks ? 2.0 : 1.0);
    }
    if (placement.kind != served) result.update_seconds += own.update_seconds / placement.parts;
    for (int part = 0; placement.kind == served && part < placement.parts; ++part) {
      servers[placement.first_holder + part].with_servers += own.with_servers / placement.parts;
      servers[placement.first_holder + part].update_seconds += own.update_seconds / placement.parts;
    }
  }
  rounds += fetch_rounds;
  result.bytes = between_workers + to_proxy;
  result.communication_seconds = wire_seconds(plan, between_workers, summed, rounds) +
                                 machine_.local.seconds(to_proxy / real(machine_.hosts), 0);

  // The busiest server sets the pace, and speaks to its clients one by one.
  Charge busiest;
  for (const Charge& server : servers) {
    result.bytes += server.with_servers;
    busiest.with_servers = std::max(busiest.with_servers, server.with_servers);
    busiest.update_seconds = std::max(busiest.update_seconds, server.update_seconds);
  }
  if (plan.servers > 0) {
    // On several hosts, a server's own host has some of its clients.
    const double far_share =
        machine_.hosts > 1 && !plan.hosts.has_server_tasks ? 1 - 1 / real(machine_.hosts) : 1;
    const Link& link = machine_.hosts > 1 ? machine_.network : machine_.local;
    result.communication_seconds +=
        link.seconds(busiest.with_servers * far_share, 2 + plan.servers) +
        machine_.local.seconds(0, clients);
    result.update_seconds += busiest.update_seconds;
  }
  add_memory(plan, result);
  return result;
}

void CostModel::add_memory(const Plan& plan, Estimate& estimate) const {
  const double workers = plan.workers;
  double worker =
      workload_.is_on_gpus ? 0 : computation_.activation_floats / workers / real(workload_.passes);
  std::vector<double> servers(plan.servers);
  for (size_t index = 0; index < plan.placements.size(); ++index) {
    const Parameter& parameter = workload_.graph.parameters[index];
    const Placement placement = plan.placements[index];
    const double size = real(parameter.size());
    const double piece = size / placement.parts;
    const double state = parameter.is_trained() ? workload_.state_count : 0;
    // A worker has every dense weight and gradient, and perhaps a residual and a running sum.
    if (!parameter.is_table()) {
      worker += size * (2 + (plan.traffic.compression != Compression::none ? 1 : 0) +
                        (workload_.passes > 1 ? 1 : 0));
    }
    if (placement.kind != served) worker += piece * (state + (parameter.is_table() ? 1 : 0));
    for (int part = 0; placement.kind == served && part < placement.parts; ++part) {
      servers[placement.first_holder + part] +=
          piece * (1 + state + (parameter.is_table() ? 0 : 1));
    }
  }
  estimate.worker_memory = process_memory + 4 * worker;
  // Servers are dealt out to the hosts in turn.
  std::vector<double> hosts(machine_.hosts,
                            real(divide_up(plan.workers, machine_.hosts)) * estimate.worker_memory);
  for (size_t server = 0; server < servers.size(); ++server) {
    hosts[server % hosts.size()] +=
        estimate.server_memories.emplace_back(process_memory + 4 * servers[server]);
  }
  estimate.host_memory = std::ranges::max(hosts);
}

// Each open parameter takes its cheaper placement. But the first sharded table, and the first
// sharded dense parameter, add rounds, so each class may do better replicated as a whole. Servers
// are never chosen: sharding moves the same bytes without extra processes.
void CostModel::complete(Plan& plan) const {
  const Placement split{.kind = sharded, .parts = plan.workers};
  const std::vector<Parameter>& parameters = workload_.graph.parameters;
  const bool rides = plan.rides_with_vote(workload_.graph.parameters);
  const auto seconds = [&](int index, Placement placement) {
    const Charge own = charge(plan, index, placement, rides);
    return wire_seconds(plan, own.between_workers, own.summed, 0) +
           own.update_seconds / placement.parts;
  };
  const auto candidate = [&](bool dense, bool tables, bool to_save_memory) {
    Plan made = plan;
    for (int index = 0; index < std::ssize(parameters); ++index) {
      if (!plan.reasons[index].empty()) continue;
      const double whole = seconds(index, {});
      const double parts = seconds(index, split);
      const bool shards = (parameters[index].is_table() ? tables : dense) &&
                          (to_save_memory || parts + piece_seconds * plan.workers < whole);
      made.placements[index] = shards ? split : Placement{};
      made.reasons[index] = fmt::format("{} a step replicated, {} sharded", human_duration(whole),
                                        human_duration(parts));
      if (shards && parts >= whole) made.reasons[index] += ", but memory is short";
      if (!shards && parts < whole) made.reasons[index] += ": too little to gain";
    }
    return made;
  };
  const auto rank = [&](const Plan& made) {
    const Estimate cost = estimate(made);
    return fits(cost) ? std::pair(0, cost.seconds()) : std::pair(1, cost.host_memory);
  };
  const auto best = [&](bool to_save_memory) {
    return std::ranges::min(
        {candidate(false, false, to_save_memory), candidate(false, true, to_save_memory),
         candidate(true, false, to_save_memory), candidate(true, true, to_save_memory)},
        {}, rank);
  };
  Plan fastest = best(false);
  plan = fits(estimate(fastest)) ? std::move(fastest) : best(true);
}

}  // namespace disttrain
