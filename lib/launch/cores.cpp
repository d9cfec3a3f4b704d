#include "launch/cores.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "core/error.h"
#include "core/range.h"

namespace disttrain {
namespace {

// Unlimited is "max" in v2 and -1 in v1.
std::optional<double> quota_in(const fs::path& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

// A core is known by its first hardware thread.
int core_of(int cpu) {
  int first = cpu;
  std::ifstream siblings(
      fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
  return siblings >> first ? first : cpu;
}

std::optional<double> memory_in(const fs::path& group) {
  double bytes = 0;
  if (!(std::ifstream(group / "memory.max") >> bytes))
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<double> tightest_limit(const fs::path& membership, const fs::path& root,
                                     const std::string& controller,
                                     std::optional<double> (*limit_in)(const fs::path&)) {
  std::optional<double> tightest;
  const std::string wanted = fmt::format(",{},", controller);
  std::ifstream lines(membership);
  // Each line is hierarchy:controllers:path, with no controllers in v2.
  for (std::string hierarchy, controllers, path; std::getline(lines, hierarchy, ':') &&
                                                 std::getline(lines, controllers, ':') &&
                                                 std::getline(lines, path);) {
    if (!controllers.empty() && fmt::format(",{},", controllers).find(wanted) == std::string::npos)
      continue;
    const fs::path mount = controllers.empty() ? root : root / controller;
    for (fs::path group = fs::path(path).relative_path();; group = group.parent_path()) {
      if (const auto quota = limit_in(mount / group))
        tightest = std::min(*quota, tightest.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> cpu_quota(const fs::path& membership, const fs::path& root) {
  return tightest_limit(membership, root, "cpu", quota_in);
}

std::optional<double> memory_limit(const fs::path& membership, const fs::path& root) {
  return tightest_limit(membership, root, "memory", memory_in);
}

Cores Cores::detect() {
  cpu_set_t mask;
  if (::sched_getaffinity(0, sizeof mask, &mask) != 0) throw_errno("cannot list the CPUs");
  std::map<int, Cpus> by_core;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) by_core[core_of(cpu)].push_back(cpu);
  }
  Cores cores{{}, static_cast<int>(by_core.size())};
  for (auto& [core, cpus] : by_core) cores.physical.push_back(std::move(cpus));
  if (const auto quota = cpu_quota())
    cores.budget = std::clamp(static_cast<int>(*quota), 1, cores.budget);
  return cores;
}

Cpus Cores::for_worker(int worker, int workers) const {
  const Range every{0, std::ssize(physical)};
  const Range own = workers > every.size() ? every : every.part(worker, workers);
  Cpus cpus;
  for (const Cpus& core : own.of(std::span(physical)))
    std::ranges::copy(core, std::back_inserter(cpus));
  return cpus;
}

}  // namespace disttrain
