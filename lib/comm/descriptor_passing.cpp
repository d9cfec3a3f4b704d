#include "comm/descriptor_passing.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/error.h"

namespace disttrain {
namespace {

// One byte, with room for one descriptor beside it.
struct Envelope {
  Envelope() {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  char byte = 0;
  iovec part{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

Descriptor unix_socket() {
  Descriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket) throw_errno("cannot make a socket");
  return socket;
}

bool is_same_user(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

bool send_descriptor(const Descriptor& connection, int file) {
  Envelope envelope;
  cmsghdr* control = CMSG_FIRSTHDR(&envelope.header);
  control->cmsg_len = CMSG_LEN(sizeof file);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(control), &file, sizeof file);
  return TEMP_FAILURE_RETRY(::sendmsg(connection.get(), &envelope.header, MSG_NOSIGNAL)) == 1;
}

}  // namespace

void offer_descriptor(const Descriptor& file, int takers,
                      const std::function<void(const std::string&)>& announce) {
  // Binding to no name makes Linux pick an abstract one, which leaves nothing on disk: unix(7).
  const Descriptor listener = unix_socket();
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener.get(), generic, sizeof(sa_family_t)) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0 ||
      ::getsockname(listener.get(), generic, &size) != 0) {
    throw_errno("cannot listen on a local socket");
  }
  announce(std::string(address.sun_path, size - sizeof(sa_family_t)));
  while (takers > 0) {
    const Descriptor connection(static_cast<int>(
        TEMP_FAILURE_RETRY(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC))));
    if (!connection) throw_errno("cannot accept on a local socket");
    if (is_same_user(connection) && send_descriptor(connection, file.get())) --takers;
  }
}

Descriptor fetch_descriptor(const std::string& address) {
  const Descriptor connection = unix_socket();
  sockaddr_un target{.sun_family = AF_UNIX, .sun_path = {}};
  const size_t size = sizeof(sa_family_t) + address.copy(target.sun_path, sizeof target.sun_path);
  Envelope envelope;
  if (::connect(connection.get(), reinterpret_cast<sockaddr*>(&target), size) != 0 ||
      !is_same_user(connection) ||
      TEMP_FAILURE_RETRY(::recvmsg(connection.get(), &envelope.header, MSG_CMSG_CLOEXEC)) != 1 ||
      CMSG_FIRSTHDR(&envelope.header) == nullptr) {
    throw PeerLost("cannot get the shared memory from the group's first rank");
  }
  int file = -1;
  std::memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&envelope.header)), sizeof file);
  return Descriptor(file);
}

}  // namespace disttrain
