#pragma once

#include <optional>
#include <string>

#include "core/file.h"

// Names, addresses and TCP sockets, for IPv4 and IPv6. An address is in its numeric form.
namespace disttrain {

inline constexpr const char* loopback = "127.0.0.1";

struct Endpoint {
  std::string host;
  int port = 0;

  // "host:port" or "[::1]:port". The port may be left out if there is a `usual` one.
  static Endpoint parse(const std::string& text, int usual = 0);
  std::string text() const;
};

std::optional<std::string> resolve(const std::string& name);
bool is_loopback(const std::string& address);
bool is_own_address(const std::string& address);

// That of the interface with this name; or with no name, of the only one that is not loopback.
std::string interface_address(const std::string& name);

// On that one address. With port 0, the system picks one.
Descriptor listen_on(const Endpoint& where);
// No descriptor, with errno set, if that fails or takes too long.
Descriptor connect_to(const Endpoint& where, double seconds);
Endpoint local_end(const Descriptor& socket);

}  // namespace disttrain
