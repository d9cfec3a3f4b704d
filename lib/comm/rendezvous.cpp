#include "comm/rendezvous.h"

#include <arpa/inet.h>
#include <nss.h>
#include <sys/socket.h>

#include <torch/csrc/distributed/c10d/TCPStore.hpp>

#include "comm/gloo_transport.h"
#include "comm/patience.h"
#include "comm/shared_memory_transport.h"

namespace disttrain {

// TCPStore would listen on every interface, so it gets a socket that is bound already.
Rendezvous Rendezvous::serve() {
  Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (!socket || ::bind(socket.get(), generic, size) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 || ::getsockname(socket.get(), generic, &size) != 0) {
    throw_errno("cannot listen on {}", host());
  }
  return {ntohs(address.sin_port), socket.release()};
}

Rendezvous Rendezvous::connect(int port) { return {port, -1}; }

Rendezvous::Rendezvous(int port, int listening_socket) : port_(port) {
  // c10d looks up a name for each address that it connects to, which can stall an offline machine
  // for seconds. Loopback needs no name server.
  static const int only_local_names = ::__nss_configure_lookup("hosts", "files");
  static_cast<void>(only_local_names);
  c10d::TCPStoreOptions options;
  options.port = static_cast<uint16_t>(port);
  options.isServer = listening_socket >= 0;
  options.waitWorkers = false;
  options.timeout = patience;
  if (options.isServer) options.masterListenFd = listening_socket;
  auto store = c10::make_intrusive<c10d::TCPStore>(host(), options);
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

}  // namespace disttrain
