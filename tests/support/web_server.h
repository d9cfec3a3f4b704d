#pragma once

#include <atomic>
#include <thread>

#include "core/file.h"

namespace disttrain::testing {

// Serves a folder's files over HTTP, on a port of the loopback interface that the system picks.
class WebServer {
 public:
  explicit WebServer(fs::path folder);
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;
  ~WebServer() { stop(); }

  const std::string& url() const { return url_; }
  int requests() const { return requests_; }
  // The port stays ours, and refuses connections.
  void stop();

 private:
  void answer(const Descriptor& client);

  fs::path folder_;
  Descriptor socket_;
  std::string url_;
  std::atomic<int> requests_ = 0;
  std::jthread thread_;
};

}  // namespace disttrain::testing
