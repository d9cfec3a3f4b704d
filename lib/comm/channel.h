#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

#include "core/json.h"

namespace disttrain {

struct Letter {
  Json head;
  std::string payload{};

  bool is(std::string_view kind) const { return head.value("kind", "") == kind; }
};

// A thread that no signal is delivered to.
std::jthread start_quiet_thread(std::function<void(const std::stop_token&)> body);

// Letters between two supervisors. Unlike Gloo's connections, it notices silence: a thread of its
// own reads and beats, whatever the owner is busy with. The other end may be a stranger.
class Channel {
 public:
  // `on_loss` is called on that thread, unless the last letter was of the kind "end".
  Channel(Descriptor socket, double timeout_seconds,
          std::function<void(const std::string&)> on_loss = {});
  ~Channel();

  void set_timeout(double seconds) { timeout_ = seconds; }

  // A failure shows as a loss.
  void send(const Json& head, std::string_view payload = {});
  // Nothing if no letter comes in that time, or none can.
  std::optional<Letter> receive(double seconds = 0);
  // Why the connection is over, once all its letters have been received.
  std::optional<std::string> loss();

 private:
  void listen(const std::stop_token& stop);
  bool take_letters(std::string& bytes);

  Descriptor socket_;
  std::atomic<double> timeout_;
  std::function<void(const std::string&)> on_loss_;
  std::mutex sending_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Letter> letters_;
  std::optional<std::string> loss_;
  bool has_ended_ = false;
  std::jthread thread_;
};

}  // namespace disttrain
