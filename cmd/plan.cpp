#include <nlohmann/json.hpp>

#include "cmd/commands.h"
#include "config/read.h"
#include "core/text.h"
#include "launch/describe_plan.h"
#include "launch/devices.h"
#include "launch/fit.h"
#include "launch/measure.h"
#include "report/placements.h"
#include "report/table.h"

namespace disttrain {
namespace {

void print_summary(const Job& job, const Estimate& estimate, const Machine& machine) {
  const Plan& plan = job.plan;
  const bool served = plan.servers > 0;
  fmt::print("cluster   {} of {}{}, on {} of {}\n", counted(plan.workers, "worker"),
             counted(job.settings.cluster.threads.value_or(1), "thread"),
             served ? " and " + counted(plan.servers, "server") : "",
             counted(machine.hosts, "host"), counted(machine.cores_per_host, "core"));
  fmt::print("memory    {} a worker{}; {} of a host's {}\n", human_bytes(estimate.worker_memory),
             served ? ", up to " + human_bytes(estimate.server_memory()) + " a server" : "",
             human_bytes(estimate.host_memory), human_bytes(machine.memory_gb * 1e9));
  if (job.settings.uses_gpus()) return fmt::print("device    {}\n", describe_residence(job));
  fmt::print("traffic   {} a step, over all ranks\n", human_bytes(estimate.bytes));
  fmt::print("step      about {}: {} compute, {} communication, {} update\n",
             human_duration(estimate.seconds()), human_duration(estimate.compute_seconds),
             human_duration(estimate.communication_seconds),
             human_duration(estimate.update_seconds));
}

}  // namespace

int plan_command(const Target& config, const std::string& cluster_file) {
  Machine machine;
  if (!cluster_file.empty()) read_options(Document(cluster_file), machine);
  Document document = load_config(config.path, config.overrides);
  const Settings given = Settings::read(document, catalogues());
  std::vector<NodeInfo> nodes;
  if (cluster_file.empty()) {
    nodes.push_back(NodeInfo::here({}, loopback, given.may_use_gpus()));
    choose_device(document, given, nodes);
  } else if (given.uses_gpus() && machine.gpus_per_host == 0) {
    document.fail("device", cluster_file + " describes no GPUs: give it gpus_per_host");
  }
  Job job = Job::prepare(document, catalogues());
  if (cluster_file.empty()) {
    machine = with_gpus(this_machine(Cores::detect(), job.settings.cluster.uses_gloo()),
                        job.settings, nodes);
  }
  print_remarks(job.data.remarks);
  const Estimate estimate = fit(job, machine);
  const Json described = describe_plan(job, estimate);
  fmt::print("{}\n", format_table(placement_rows(described), placement_alignment));
  print_summary(job, estimate, machine);
  write_results(config, described);
  std::fflush(stdout);
  check_memory(estimate, {divide_up(job.plan.workers, machine.hosts), estimate.host_memory,
                          machine.memory_gb});
  return 0;
}

}  // namespace disttrain
