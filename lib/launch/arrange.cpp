#include "launch/arrange.h"

#include <map>
#include <set>

#include "core/log.h"
#include "core/string_index.h"
#include "core/text.h"
#include "launch/devices.h"
#include "launch/fit.h"
#include "launch/measure.h"

namespace disttrain {
namespace {

using Member = Crew::Member;
using Role = Seat::Role;

// By node, in order of first appearance.
std::vector<int> number_hosts(std::span<const Member> members) {
  StringIndex hosts;
  std::vector<int> numbers;
  for (const Member& member : members) numbers.push_back(hosts.add(member.info.host));
  return numbers;
}

std::vector<Duty> share_cores(std::span<const Member> members) {
  std::map<std::pair<std::string, std::string>, int> users;
  std::vector<Duty> duties;
  for (const Member& member : members)
    duties.push_back({.share = users[{member.info.host, member.info.cpus}]++});
  for (size_t node = 0; node < members.size(); ++node)
    duties[node].shares = users[{members[node].info.host, members[node].info.cpus}];
  return duties;
}

// Nodes that nothing says a count for divide what is left of `cluster.workers`, or take one a core
// or GPU.
void count_workers(const Settings& settings, Crew& crew, const ClusterSettings& given,
                   std::vector<Duty>& duties) {
  std::vector<std::optional<int64_t>> counts;
  int64_t left = given.workers.value_or(0);
  for (const Member& member : crew.members()) {
    const Role role = member.info.role;
    left -= counts.emplace_back(role == Role::host     ? member.workers
                                : role == Role::worker ? 1
                                                       : 0)
                .value_or(0);
  }
  const int64_t open = std::ranges::count(counts, false, &std::optional<int64_t>::has_value);
  int64_t total = 0;
  for (int64_t node = 0, seen = 0; node < std::ssize(counts); ++node) {
    const NodeInfo& info = crew.members()[node].info;
    const int64_t suited =
        (settings.uses_gpus() ? gpus_of(settings, info) : info.cores / given.threads.value_or(1)) /
        duties[node].shares;
    if (!counts[node])
      counts[node] =
          std::max<int64_t>(1, given.workers ? Range{0, left}.part(seen++, open).size() : suited);
    duties[node].workers = {total, total + counts[node].value_or(0)};
    total = duties[node].workers.end;
  }
  if (given.workers && total != given.workers) {
    log::warning("cluster.workers is {}, but the {} from {} have {}", *given.workers,
                 counted(std::ssize(counts), "node"), crew.launcher(), counted(total, "worker"));
  }
}

// The nodes that are there to serve; or else the first of each host.
std::vector<size_t> serving_nodes(std::span<const Member> members, std::span<const int> hosts,
                                  bool& are_tasks) {
  std::vector<size_t> tasks;
  std::vector<size_t> firsts;
  std::set<int> seen;
  for (size_t node = 0; node < members.size(); ++node) {
    if (members[node].info.role == Role::server) tasks.push_back(node);
    if (members[node].info.role != Role::evaluator && seen.insert(hosts[node]).second)
      firsts.push_back(node);
  }
  are_tasks = !tasks.empty();
  return are_tasks ? tasks : firsts;
}

// Where the evaluator is a node of its own, a librarian on the chief hands it the checkpoints.
void place_evaluator(const Job& job, std::span<const Member> members, std::vector<Duty>& duties) {
  const auto task = std::ranges::find(members, Role::evaluator,
                                      [](const Member& member) { return member.info.role; });
  if (task == members.end() || job.trial_warmup > 0) {
    duties[0].evaluator = job.settings.cluster.evaluator ? "evaluator" : "";
    return;
  }
  if (job.dataset->size(Split::validation) + job.dataset->size(Split::test) == 0) {
    throw InputError("{} is an evaluator, but the data has no held-out part to score",
                     task->info.title());
  }
  duties[0].evaluator = "librarian";
  duties[task - members.begin()].evaluator = "scorer";
}

// An evaluator holds the whole model.
std::vector<HostLoad> loads_of(const Job& job, const Estimate& estimate,
                               std::span<const Member> members, const std::vector<Duty>& duties) {
  double model = 0;
  for (const Parameter& parameter : job.graph.parameters)
    model += static_cast<double>(parameter.size() * sizeof(float));
  const std::vector<int> hosts = number_hosts(members);
  std::vector<HostLoad> loads(std::ranges::max(hosts) + 1);
  for (size_t node = 0; node < members.size(); ++node) {
    const Duty& duty = duties[node];
    HostLoad& load = loads[hosts[node]];
    load.workers += duty.workers.size();
    load.memory += static_cast<double>(duty.workers.size()) * estimate.worker_memory;
    for (const int server : duty.servers) load.memory += estimate.server_memories[server];
    if (duty.evaluator == "evaluator" || duty.evaluator == "scorer") load.memory += model;
    load.memory_gb = std::max(load.memory_gb, members[node].info.memory_gb);
  }
  return loads;
}

}  // namespace

Machine machine_of(Crew& crew, const Settings& settings) {
  const Cores cores = Cores::detect();
  Machine machine = this_machine(cores, settings.cluster.uses_gloo());
  if (crew.is_alone()) return with_gpus(machine, settings, crew.nodes());
  std::map<std::string, std::map<std::string, int64_t>>
      hosts;  // the cores of each set that their nodes have
  for (const Member& member : crew.members()) {
    if (member.info.role == Role::server || member.info.role == Role::evaluator) continue;
    hosts[member.info.host][member.info.cpus] = member.info.cores;
    machine.memory_gb = std::min(machine.memory_gb, member.info.memory_gb);
  }
  machine.hosts = std::ssize(hosts);
  machine.cores_per_host = 0;
  for (const auto& [host, sets] : hosts) {
    for (const auto& [cpus, count] : sets) machine.cores_per_host += count;
  }
  machine.cores_per_host /= machine.hosts;
  machine.network = crew.network();
  machine.network.latency_us += this_machine(cores, /*gloo=*/true).local.latency_us;  // Gloo's own
  return with_gpus(machine, settings, crew.nodes());
}

Arrangement arrange(Job& job, Crew& crew, const ClusterSettings& given, const Checkpoint* resumed) {
  const std::span<const Member> members = crew.members();
  const std::vector<int> hosts = number_hosts(members);
  std::vector<Duty> duties = share_cores(members);
  bool has_server_tasks = false;
  const std::vector<size_t> serving = serving_nodes(members, hosts, has_server_tasks);

  job.settings.cluster.workers = given.workers;
  job.settings.cluster.threads = given.threads;
  job.hosts = {};
  if (!crew.is_alone() || members[0].workers) {
    count_workers(job.settings, crew, given, duties);
    for (size_t node = 0; node < members.size(); ++node)
      job.hosts.of_workers.resize(duties[node].workers.end, hosts[node]);
    for (const size_t node : serving) job.hosts.for_servers.push_back(hosts[node]);
    job.hosts.has_server_tasks = has_server_tasks;
    job.settings.cluster.workers = duties.back().workers.end;
  }
  const Machine machine = machine_of(crew, job.settings);
  const Estimate estimate = fit(job, machine, resumed);

  if (crew.is_alone()) duties[0].workers = {0, job.plan.workers};
  for (int server = 0; server < job.plan.servers; ++server)
    duties[serving[server % serving.size()]].servers.push_back(server);
  if (has_server_tasks && job.plan.servers == 0) {
    log::warning("the strategy {} has no servers, so the ps tasks stay idle",
                 job.settings.strategy.type);
  }
  place_evaluator(job, members, duties);
  for (const HostLoad& load : loads_of(job, estimate, members, duties))
    check_memory(estimate, load);
  return {duties, crew.is_alone() ? job.settings.cluster.threads : given.threads, estimate};
}

}  // namespace disttrain
