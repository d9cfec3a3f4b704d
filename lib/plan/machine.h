#pragma once

#include <cstdint>

#include "config/options.h"

namespace disttrain {

struct Link : Configurable {
  double bandwidth_gbit;
  double latency_us;

  Link(double gbit, double microseconds) : bandwidth_gbit(gbit), latency_us(microseconds) {}

  void declare(Options& options) override {
    options.add("bandwidth_gbit", bandwidth_gbit, "Gbit/s, each way.", positive);
    options.add("latency_us", latency_us, "Microseconds for one exchange of small messages.");
  }

  double seconds(double bytes, double rounds) const {
    return bytes * 8e-9 / bandwidth_gbit + rounds * latency_us * 1e-6;
  }
};

// The hardware that a plan is made for: this machine as measured, or a cluster as described.
struct Machine : Configurable {
  int64_t hosts = 1;
  int64_t cores_per_host = 1;
  double memory_gb = 64;
  int64_t gpus_per_host = 0;
  double gpu_memory_gb = 80;
  double core_gflops = 50;
  double core_copy_gb = 10;
  Link network{10, 50};
  Link local{50, 2};

  void declare(Options& options) override {
    options.add("hosts", hosts, "Hosts, all alike.", {.min = 1, .max = 4096});
    options.add("cores_per_host", cores_per_host, "Physical cores.", {.min = 1, .max = 4096});
    options.add("memory_gb", memory_gb, "Memory a host.", positive);
    options.add("gpus_per_host", gpus_per_host, "For a config that trains on them.",
                {.min = 0, .max = 4096});
    options.add("gpu_memory_gb", gpu_memory_gb, "Memory a GPU.", positive);
    options.add("core_gflops", core_gflops, "A core's speed at matrix products.", positive);
    options.add("core_copy_gb", core_copy_gb, "A core's speed at copying, in GB/s.", positive);
    options.add("network", network, "The link between hosts.");
    options.add("local", local, "The link between ranks on one host.");
  }
};

}  // namespace disttrain
