#pragma once

#include "core/json.h"
#include "gpu/gpus.h"
#include "launch/seat.h"

namespace disttrain {

// What a node says of itself when it joins.
struct NodeInfo {
  int index = 0;
  Seat::Role role = Seat::Role::host;
  std::string name{};     // of its host, for people
  std::string host{};     // the same for nodes that can share memory and files
  std::string address{};  // that its ranks listen on
  std::string cpus{};     // the same for nodes that would share cores
  int64_t cores = 1;
  double memory_gb = 0;
  gpu::Gpus gpus{};

  // Looking for GPUs starts CUDA's driver, which takes a while.
  static NodeInfo here(const Seat& seat, const std::string& address, bool looks_for_gpus);
  static NodeInfo from(const Json& fields);
  Json to_json() const;

  std::string title() const;
};

// The address of a seat's coordinator, as this host should use it; nothing while its name is
// unknown.
std::optional<std::string> coordinator_address(const Seat& seat, const std::string& interface);

// Under which the chief leaves its endpoint in a launcher's store.
inline constexpr const char* chief_key = "disttrain/chief";

}  // namespace disttrain
