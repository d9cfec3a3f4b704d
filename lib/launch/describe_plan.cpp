#include "launch/describe_plan.h"

#include <nlohmann/json.hpp>

namespace disttrain {

std::string describe_residence(const Job& job) {
  if (job.plan.is_resident) return "weights and optimizer state stay on the GPU";
  if (job.plan.servers > 0) return "weights and gradients cross to the servers at each step";
  return fmt::format("gradients cross to the host at each step, {}",
                     job.plan.traffic.compression != Compression::none
                         ? "which compresses them"
                         : "since weights and optimizer state exceed cluster.gpu_state_gb");
}

Json describe_plan(const Job& job, const Estimate& estimate) {
  Json parameters = Json::array();
  for (size_t index = 0; index < job.graph.parameters.size(); ++index) {
    const Parameter& parameter = job.graph.parameters[index];
    parameters.push_back({{"name", parameter.name},
                          {"shape", parameter.shape},
                          {"bytes", parameter.size() * sizeof(float)},
                          {"trained", parameter.is_trained()},
                          {"placement", job.plan.placements[index].describe()},
                          {"reason", job.plan.reasons[index]}});
  }
  Json plan{{"strategy", job.settings.strategy.type},
            {"workers", job.plan.workers},
            {"threads", job.settings.cluster.threads.value_or(1)},
            {"servers", job.plan.servers},
            {"bytes_per_step", estimate.bytes},
            {"seconds_per_step", estimate.seconds()},
            {"compute_seconds", estimate.compute_seconds},
            {"communication_seconds", estimate.communication_seconds},
            {"update_seconds", estimate.update_seconds},
            {"worker_memory", estimate.worker_memory},
            {"server_memory", estimate.server_memory()},
            {"host_memory", estimate.host_memory},
            {"parameters", parameters}};
  if (!job.settings.uses_gpus()) return plan;
  plan["resident"] = job.plan.is_resident;
  for (const char* key : {"bytes_per_step", "seconds_per_step", "compute_seconds",
                          "communication_seconds", "update_seconds"})
    plan[key] = nullptr;  // the cost model knows only CPUs
  return plan;
}

}  // namespace disttrain
