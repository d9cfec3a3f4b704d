#include "tests/support/web_server.h"

#include <doctest/doctest.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <sstream>

#include "tests/support/files.h"

namespace disttrain::testing {

WebServer::WebServer(fs::path folder)
    : folder_(std::move(folder)), socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  REQUIRE(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(::listen(socket_.get(), 8) == 0);
  ::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  ::setenv("no_proxy", "127.0.0.1", 1);
  thread_ = std::jthread([this] {
    while (const Descriptor client{::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)})
      answer(client);
  });
}

void WebServer::stop() { ::shutdown(socket_.get(), SHUT_RDWR); }

void WebServer::answer(const Descriptor& client) {
  std::string request(4096, '\0');
  ::recv(client.get(), request.data(), request.size(), 0);
  std::string method;
  std::string target;
  std::istringstream(request) >> method >> target;
  ++requests_;
  const fs::path file = folder_ / fs::path(target).relative_path();
  const bool found = fs::is_regular_file(file);
  const std::string body = found ? read_file(file) : "";
  const std::string reply = fmt::format("HTTP/1.0 {}\r\nContent-Length: {}\r\n\r\n{}",
                                        found ? "200 OK" : "404 Not Found", body.size(), body);
  ::send(client.get(), reply.data(), reply.size(), MSG_NOSIGNAL);
}

}  // namespace disttrain::testing
