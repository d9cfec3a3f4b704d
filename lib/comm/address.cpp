#include "comm/address.h"

#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <charconv>
#include <map>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace disttrain {
namespace {

using Found = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

Found look_up(const Endpoint& where, int flags, int family = AF_UNSPEC) {
  addrinfo hints{};
  hints.ai_family = family;
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = flags | AI_NUMERICSERV;
  addrinfo* list = nullptr;
  const int status =
      ::getaddrinfo(where.host.c_str(), std::to_string(where.port).c_str(), &hints, &list);
  return {status == 0 ? list : nullptr, ::freeaddrinfo};
}

Endpoint endpoint_of(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{'0'};
  const socklen_t size = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), std::stoi(port.data())};
}

// A socket on which attach(socket, address, size) succeeded; else none, with errno set.
template <class Attach>
Descriptor open_socket(const Endpoint& where, const Attach& attach) {
  const Found found = look_up(where, AI_NUMERICHOST);
  errno = EADDRNOTAVAIL;
  if (!found) return {};
  Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket && attach(socket.get(), found->ai_addr, found->ai_addrlen) == 0) return socket;
  return {};
}

}  // namespace

Endpoint Endpoint::parse(const std::string& text, int usual) {
  const size_t colon = text.rfind(':');
  const bool has_port =
      colon != std::string::npos && (text.find(':') == colon || text[colon - 1] == ']');
  Endpoint made{text.substr(0, has_port ? colon : std::string::npos), has_port ? 0 : usual};
  const char* end = text.data() + text.size();
  if (has_port && std::from_chars(text.data() + colon + 1, end, made.port).ptr != end)
    made.port = 0;
  if (made.host.starts_with('[') && made.host.ends_with(']'))
    made.host = made.host.substr(1, made.host.size() - 2);
  if (made.host.empty() || made.port < 1 || made.port > 65535)
    throw InputError("{} is not a host:port", excerpt(text));
  return made;
}

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

// IPv4 first, so that all hosts choose alike.
std::optional<std::string> resolve(const std::string& name) {
  for (const int family : {AF_INET, AF_INET6}) {
    if (const Found found = look_up({name}, 0, family)) return endpoint_of(found->ai_addr).host;
  }
  return std::nullopt;
}

bool is_loopback(const std::string& address) {
  return address.starts_with("127.") || address == "::1";
}

bool is_own_address(const std::string& address) {
  return static_cast<bool>(open_socket({address}, ::bind));
}

std::string interface_address(const std::string& name) {
  ifaddrs* list = nullptr;
  if (::getifaddrs(&list) != 0) throw_errno("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, ::freeifaddrs);
  std::map<std::string, std::string> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const ifaddrs* each = list; each != nullptr; each = each->ifa_next) {
      if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != family ||
          (each->ifa_flags & IFF_RUNNING) == 0)
        continue;
      const std::string address = endpoint_of(each->ifa_addr).host;
      if (!address.starts_with("fe80:") && !(name.empty() && is_loopback(address)))
        addresses.emplace(each->ifa_name, address);
    }
  }
  if (addresses.contains(name)) return addresses[name];
  if (name.empty() && addresses.size() == 1) return addresses.begin()->second;
  throw InputError(
      "cluster.interface: name the one that the other hosts can reach. This host has {}",
      addresses);
}

Descriptor listen_on(const Endpoint& where) {
  Descriptor made = open_socket(where, [](int socket, const sockaddr* address, socklen_t size) {
    const int yes = 1;  // or a restarted job would wait for its last connections to time out
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    return ::bind(socket, address, size) != 0 ? -1 : ::listen(socket, SOMAXCONN);
  });
  if (!made) throw_errno("cannot listen on {}", where.text());
  return made;
}

Descriptor connect_to(const Endpoint& where, double seconds) {
  return open_socket(where, [&](int socket, const sockaddr* address, socklen_t size) {
    const timeval limit{static_cast<time_t>(seconds), 1000};
    ::setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    const int status = ::connect(socket, address, size);
    if (status != 0 && errno == EINPROGRESS) errno = ETIMEDOUT;
    return status;
  });
}

Endpoint local_end(const Descriptor& socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  if (::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    throw_errno("cannot name a socket");
  return endpoint_of(reinterpret_cast<sockaddr*>(&address));
}

}  // namespace disttrain
