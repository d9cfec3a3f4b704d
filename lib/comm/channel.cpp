#include "comm/channel.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <csignal>
#include <cstring>

#include "core/error.h"
#include "core/stopwatch.h"

namespace disttrain {
namespace {

// Begins each letter. With no head, it is a heartbeat.
struct Frame {
  static constexpr uint64_t our_mark = 0x31'6e'69'61'72'74'73'64;

  uint64_t mark = our_mark;
  uint32_t head_size = 0;
  uint32_t payload_size = 0;
};

constexpr uint32_t largest_part = 64 << 20;
constexpr int beat_milliseconds = 200;

}  // namespace

std::jthread start_quiet_thread(std::function<void(const std::stop_token&)> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::jthread thread([body = std::move(body)](const std::stop_token& stop) { body(stop); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

Channel::Channel(Descriptor socket, double timeout_seconds,
                 std::function<void(const std::string&)> on_loss)
    : socket_(std::move(socket)), timeout_(timeout_seconds), on_loss_(std::move(on_loss)) {
  const int yes = 1;
  const timeval forever{};  // a send that is stuck ends when the listening thread shuts the socket
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &forever, sizeof forever);
  thread_ = start_quiet_thread([this](const std::stop_token& stop) { listen(stop); });
}

Channel::~Channel() {
  thread_.request_stop();
  ::shutdown(socket_.get(), SHUT_RDWR);
}

void Channel::send(const Json& head, std::string_view payload) {
  const std::string text = to_text(head);
  const Frame frame{.head_size = static_cast<uint32_t>(text.size()),
                    .payload_size = static_cast<uint32_t>(payload.size())};
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&frame), sizeof frame).append(text).append(payload);
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) return;
    rest.remove_prefix(count);
  }
}

std::optional<Letter> Channel::receive(double seconds) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, std::chrono::duration<double>(seconds),
                    [&] { return !letters_.empty() || loss_; });
  if (letters_.empty()) return std::nullopt;
  Letter letter = std::move(letters_.front());
  letters_.pop_front();
  return letter;
}

std::optional<std::string> Channel::loss() {
  const std::scoped_lock lock(mutex_);
  return letters_.empty() ? loss_ : std::nullopt;
}

// False if the bytes are no letters of ours.
bool Channel::take_letters(std::string& bytes) {
  for (Frame frame; bytes.size() >= sizeof frame;) {
    std::memcpy(&frame, bytes.data(), sizeof frame);
    if (frame.mark != Frame::our_mark || frame.head_size > largest_part ||
        frame.payload_size > largest_part)
      return false;
    const size_t payload_at = sizeof frame + frame.head_size;
    if (bytes.size() < payload_at + frame.payload_size) break;
    if (frame.head_size > 0) try {
        Letter letter{parse_json(bytes.substr(sizeof frame, frame.head_size), "a letter"),
                      bytes.substr(payload_at, frame.payload_size)};
        has_ended_ = letter.is("end");
        const std::scoped_lock lock(mutex_);
        letters_.push_back(std::move(letter));
        changed_.notify_all();
      } catch (const std::exception&) {
        return false;
      }
    bytes.erase(0, payload_at + frame.payload_size);
  }
  return true;
}

void Channel::listen(const std::stop_token& stop) {
  std::string bytes;
  std::vector<char> block(1 << 16);
  std::string cause;
  Stopwatch since_beat;
  // Silence is counted in waits, so that time in which this process stood still too is not.
  for (int silent_waits = 0; cause.empty();) {
    pollfd wanted{socket_.get(), POLLIN, 0};
    if (::poll(&wanted, 1, beat_milliseconds) > 0) {
      silent_waits = 0;
      const ssize_t count = ::recv(socket_.get(), block.data(), block.size(), 0);
      if (count <= 0) cause = "the connection closed";
      if (count > 0 && !take_letters(bytes.append(block.data(), count)))
        cause = "it does not speak this protocol";
    } else if (++silent_waits * 1e-3 * beat_milliseconds > timeout_) {
      cause = fmt::format("no sign of life for {:g} s", timeout_.load());
    }
    const std::unique_lock lock(sending_, std::try_to_lock);
    if (wanted.events = POLLOUT;
        lock && since_beat.seconds() > 0.5e-3 * beat_milliseconds && ::poll(&wanted, 1, 0) > 0) {
      const Frame beat;
      ::send(socket_.get(), &beat, sizeof beat, MSG_NOSIGNAL);
      since_beat.lap();
    }
  }
  ::shutdown(socket_.get(), SHUT_RDWR);
  if (on_loss_ && !stop.stop_requested() && !has_ended_) on_loss_(cause);
  const std::scoped_lock lock(mutex_);
  loss_ = cause;
  changed_.notify_all();
}

}  // namespace disttrain
