#pragma once

#include <functional>
#include <span>

#include "comm/message.h"

namespace disttrain {

// Waits until an operation that was started earlier is complete.
using Completion = std::function<void()>;

// A wire between the ranks of one group. Threads may use different peers at once.
class Transport {
 public:
  virtual ~Transport() = default;

  // Copies the message and returns. Waits only if the peer is two messages behind.
  virtual void send(int peer, const Message& message) = 0;

  // The peer's next message, valid until the next call for that peer.
  virtual Bytes receive(int peer) = 0;

  // Starts a sum in the background; or returns nothing, and the group sums by messages.
  virtual Completion start_allreduce(std::span<float> /*values*/) { return {}; }

  // What those sums have sent so far.
  virtual int64_t bytes_summed() const { return 0; }

  // Zeroed memory that every rank can map: `reserve` gives a handle to pass around.
  virtual bool shares_memory() const { return false; }
  virtual int64_t reserve(int64_t /*size*/) { return -1; }
  virtual std::span<std::byte> map(int64_t /*handle*/, int64_t /*size*/) { return {}; }
};

}  // namespace disttrain
