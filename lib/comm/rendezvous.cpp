#include "comm/rendezvous.h"

#include <arpa/inet.h>
#include <nss.h>

#include <set>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "comm/gloo_transport.h"
#include "comm/layered_transport.h"
#include "comm/patience.h"
#include "comm/shared_memory_transport.h"

namespace disttrain {

// TCPStore would listen on every interface, so it gets a socket that is bound already.
Rendezvous Rendezvous::serve(const std::string& address) {
  Descriptor socket = listen_on({address});
  const Endpoint bound = local_end(socket);
  return {bound, address, socket.release()};
}

Rendezvous Rendezvous::connect(const Endpoint& store, const std::string& own_address) {
  return {store, own_address, -1};
}

Rendezvous::Rendezvous(Endpoint endpoint, std::string own_address, int listening_socket)
    : endpoint_(std::move(endpoint)), own_address_(std::move(own_address)) {
  // c10d looks up a name for each address that it connects to, which can stall an offline machine
  // for seconds. From here on all addresses are numeric.
  static const int only_local_names = ::__nss_configure_lookup("hosts", "files");
  static_cast<void>(only_local_names);

  c10d::TCPStoreOptions options;
  options.port = static_cast<uint16_t>(endpoint_.port);
  options.isServer = listening_socket >= 0;
  options.waitWorkers = false;
  options.timeout = patience;
  if (options.isServer) options.masterListenFd = listening_socket;
  auto store =
      over_the_wire([&] { return c10::make_intrusive<c10d::TCPStore>(endpoint_.host, options); });
  store_ = {store.get(), [store](c10d::Store*) {}};
}

void Rendezvous::set(const std::string& key, const std::string& value) const {
  over_the_wire([&] { store_->set(key, value); });
}

std::string Rendezvous::get(const std::string& key) const {
  return over_the_wire([&] { return store_->get_to_str(key); });
}

void Rendezvous::barrier(const std::string& name, int count) const {
  if (over_the_wire([&] { return store_->add(name + "/arrived", 1); }) == count) set(name, "open");
  get(name);
}

Group Rendezvous::join(const std::string& name, int rank, int size, Wire wire) const {
  if (size == 1) return {};
  return {rank, size,
          wire == Wire::gloo ? connect_gloo(*this, name, rank, size)
                             : connect_shared_memory(*this, name, rank, size)};
}

Group Rendezvous::join(const std::string& name, int rank, std::span<const int> hosts,
                       Wire wire) const {
  const auto size = static_cast<int>(hosts.size());
  const size_t distinct = std::set(hosts.begin(), hosts.end()).size();
  if (distinct == 1) return join(name, rank, size, wire);
  if (wire == Wire::gloo || distinct == hosts.size()) return join(name, rank, size, Wire::gloo);
  return {rank, size, connect_layered(*this, name, rank, hosts)};
}

std::string consult_store(const Endpoint& store, const std::string& key, const std::string& value) {
  return over_the_wire([&] {
    c10d::TCPStoreOptions options;
    options.port = static_cast<uint16_t>(store.port);
    options.waitWorkers = false;
    options.timeout = std::chrono::seconds(30);
    c10d::TCPStore client(store.host, options);
    c10d::Store& keys = client;
    if (!value.empty()) keys.set(key, value);
    return keys.check({key}) ? keys.get_to_str(key) : "";
  });
}

}  // namespace disttrain
