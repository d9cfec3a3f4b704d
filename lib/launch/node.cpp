#include "launch/node.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <future>
#include <nlohmann/json.hpp>

#include "core/checksum.h"
#include "launch/cores.h"
#include "launch/measure.h"
#include "launch/signals.h"

namespace disttrain {

namespace gpu {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gpus, count, memory_gb, name)
}
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NodeInfo, index, role, name, host, address, cpus, cores,
                                   memory_gb, gpus)

namespace {

std::string host_name() {
  if (const char* given = std::getenv("DISTTRAIN_HOST")) return given;
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Containers on one kernel are hosts apart: memory is passed over a socket that belongs to the
// network namespace, and files are found by their paths.
std::string host_identity() {
  std::error_code unknown;
  return Checksum::of_text(
      fmt::format("{} {} {} {} {}", host_name(), read_text("/proc/sys/kernel/random/boot_id", 100),
                  ::getuid(), fs::read_symlink("/proc/self/ns/net", unknown).string(),
                  fs::read_symlink("/proc/self/ns/mnt", unknown).string()));
}

// CUDA's driver starts threads of its own, which must not take the signals that mean "save".
gpu::Gpus own_gpus() {
  const auto find = [] {
    block_signals(stop_signals());
    return gpu::find_gpus();
  };
  return std::async(std::launch::async, find).get();
}

}  // namespace

NodeInfo NodeInfo::here(const Seat& seat, const std::string& address, bool looks_for_gpus) {
  const Cores own = Cores::detect();
  return {seat.node,
          seat.role,
          host_name(),
          host_identity(),
          address,
          Checksum::of_text(fmt::to_string(own.physical)),
          own.budget,
          usable_memory_gb(),
          looks_for_gpus ? own_gpus() : gpu::Gpus()};
}

NodeInfo NodeInfo::from(const Json& fields) { return nlohmann::json(fields); }

Json NodeInfo::to_json() const { return nlohmann::json(*this); }

std::string NodeInfo::title() const {
  return fmt::format("node {} ({}, {})", index, name, address);
}

// Debian lists a host's own name under 127.0.1.1, which no other host can reach.
std::optional<std::string> coordinator_address(const Seat& seat, const std::string& interface) {
  const std::string& name = seat.coordinator.host;
  std::optional<std::string> address = resolve(name);
  if (!address || !is_loopback(*address) || seat.is_on_one_host || name == *address ||
      name == "localhost")
    return address;
  return interface_address(interface);
}

}  // namespace disttrain
