#pragma once

#include <optional>
#include <vector>

#include "core/file.h"

namespace disttrain {

using Cpus = std::vector<int>;

// The part of this machine that a job may use.
struct Cores {
  std::vector<Cpus> physical;  // each core's hardware threads, within the affinity mask
  int budget;                  // how many of those cores the cgroup's quota keeps busy

  static Cores detect();

  // Whole cores, apart from every other worker's unless there are more workers than cores. Under a
  // quota the sets stay wide, so that containers do not all crowd onto the first cores.
  Cpus for_worker(int worker, int workers) const;
  Cpus all() const { return for_worker(0, 1); }
};

// The tightest CPU quota, in cores, of a process's cgroup and its ancestors, under cgroup v1 or v2.
std::optional<double> cpu_quota(const fs::path& membership = "/proc/self/cgroup",
                                const fs::path& root = "/sys/fs/cgroup");

// Likewise the tightest memory limit, in bytes.
std::optional<double> memory_limit(const fs::path& membership = "/proc/self/cgroup",
                                   const fs::path& root = "/sys/fs/cgroup");

}  // namespace disttrain
