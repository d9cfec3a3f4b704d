#include "launch/devices.h"

#include <algorithm>

#include "ops/executor.h"

namespace disttrain {

namespace {

void check_precision_on_cpus(const Document& config, const Settings& settings) {
  if (settings.precision == Precision::fp32) return;
  if (settings.precision != Precision::bf16)
    config.fail("precision", "tf32 and fp16 are for GPUs. The CPU has fp32 and bf16");
  if (!multiplies_bf16()) {
    config.fail("precision",
                "this processor lacks AVX512-BF16, so bf16 would be many times slower than "
                "fp32");
  }
}

}  // namespace

void choose_device(Document& config, const Settings& settings, std::span<const NodeInfo> nodes) {
  const auto without = std::ranges::find_if(nodes, [](const NodeInfo& node) {
    return node.role != Seat::Role::server && node.gpus.count == 0;
  });
  if (settings.device == Settings::Device::cuda && without != nodes.end()) {
    config.fail("device", fmt::format("{}{}. Or train on the CPU, with --set device=cpu",
                                      nodes.size() > 1 ? "on " + without->title() + ", " : "",
                                      without->gpus.name));
  }
  if (!settings.uses_gpus()) check_precision_on_cpus(config, settings);
  if (settings.device == Settings::Device::automatic) config.set("device=cpu");
}

int64_t gpus_of(const Settings& settings, const NodeInfo& node) {
  if (settings.device == Settings::Device::cuda) return node.gpus.count;
  return settings.uses_gpus() ? 1 : 0;
}

Machine with_gpus(Machine machine, const Settings& settings, std::span<const NodeInfo> nodes) {
  if (!settings.uses_gpus()) return machine;
  int64_t total = 0;
  machine.gpu_memory_gb = INFINITY;
  for (const NodeInfo& node : nodes) {
    if (node.role != Seat::Role::host && node.role != Seat::Role::worker) continue;
    total += node.role == Seat::Role::worker ? 1 : gpus_of(settings, node);
    machine.gpu_memory_gb =
        std::min(machine.gpu_memory_gb,
                 settings.device == Settings::Device::cuda ? node.gpus.memory_gb : node.memory_gb);
  }
  machine.gpus_per_host = divide_up(total, machine.hosts);
  return machine;
}

}  // namespace disttrain
