#include "launch/host_list.h"

#include <algorithm>

#include "comm/address.h"

#ifdef DISTTRAIN_YAML
#include <yaml-cpp/yaml.h>
#endif

namespace disttrain {
namespace {

#ifdef DISTTRAIN_YAML

// AutoDist ran a replica on each GPU of a node, or on each of its CPU devices if it had none.
HostSettings host_from(const YAML::Node& node, const YAML::Node& logins) {
  HostSettings host;
  host.address = node["address"].as<std::string>();
  for (const char* devices : {"cpus", "gpus"}) {
    if (node[devices] && node[devices].size() > 0)
      host.workers = static_cast<int64_t>(node[devices].size());
  }
  if (!node["ssh_config"]) return host;
  const auto name = node["ssh_config"].as<std::string>();
  if (!logins || !logins[name])
    throw InputError("{} has the ssh_config {}, which is not under ssh", host.address, name);
  const YAML::Node login = logins[name];
  host.user = login["username"].as<std::string>("");
  host.identity_file = login["key_file"].as<std::string>("");
  if (login["port"]) host.port = login["port"].as<int64_t>();
  for (const auto& variable : login["shared_envs"]) {
    host.environment.emplace_back(variable.first.as<std::string>(),
                                  variable.second.as<std::string>());
  }
  return host;
}

std::vector<HostSettings> read_resource_spec(const fs::path& path) try {
  const YAML::Node spec = YAML::Load(read_text(path, 1'000'000));
  std::vector<HostSettings> hosts;
  for (const YAML::Node& node : spec["nodes"]) {
    hosts
        .insert(node["chief"].as<bool>(false) ? hosts.begin() : hosts.end(),
                host_from(node, spec["ssh"]))
        ->check();
  }
  if (hosts.empty()) throw InputError("it lists no nodes");
  return hosts;
} catch (const std::runtime_error& error) {
  throw InputError("cluster.resource_spec: {}: {}", path.string(), error.what());
}

#else

std::vector<HostSettings> read_resource_spec(const fs::path& /*path*/) {
  throw InputError(
      "cluster.resource_spec: this disttrain was built without DISTTRAIN_YAML. List the hosts in "
      "cluster.hosts");
}

#endif

}  // namespace

std::vector<HostSettings> listed_hosts(const ClusterSettings& cluster) {
  std::vector<HostSettings> hosts =
      cluster.resource_spec.empty() ? cluster.hosts : read_resource_spec(cluster.resource_spec);
  if (hosts.empty()) return hosts;
  const auto own = std::ranges::find_if(hosts, [](const HostSettings& host) {
    return is_own_address(resolve(host.address).value_or(""));
  });
  if (own == hosts.end())
    throw InputError(
        "cluster.hosts: none is this machine. Start the job on one of them, which then keeps the "
        "run's folder");
  std::rotate(hosts.begin(), own, own + 1);
  return hosts;
}

}  // namespace disttrain
