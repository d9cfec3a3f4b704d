#pragma once

#include <memory>
#include <span>
#include <vector>

#include "comm/transport.h"
#include "core/timeline.h"

namespace disttrain {

// What a rank has spent on a group so far. Bytes are those of messages to and from other ranks.
struct Usage {
  double seconds = 0;
  int64_t bytes_sent = 0;
  int64_t bytes_received = 0;
};

// Some ranks, and the operations among them. Every rank makes the collective calls in the same
// order. What is received from a peer is valid until the next call that receives from it.
class Group {
 public:
  // One worker is the ordinary case: a group of one needs no transport.
  Group() = default;
  Group(int rank, int size, std::unique_ptr<Transport> transport);

  int rank() const { return rank_; }
  int size() const { return size_; }

  Usage usage() const;

  Timeline* timeline = nullptr;  // the rank's, if it is being profiled

  void send(int peer, const Message& message);
  MessageReader receive(int peer);

  // Sends outgoing[r] to each rank r, this one included. Returns what each sent here.
  std::vector<MessageReader> exchange(std::span<const Message> outgoing);
  std::vector<MessageReader> allgather(const Message& message);
  void barrier() { allgather({}); }

  // Sums in place. Every rank gets the same bits, whatever the order of arrival.
  void allreduce(std::span<float> values) { start_allreduce(values)(); }
  void allreduce(std::span<double> few_values);

  // An allreduce that is overlapped with the caller's work where a network does the carrying.
  Completion start_allreduce(std::span<float> values);

  // If `shares_memory`, gives each rank `size` zeroed bytes, and returns those of all ranks.
  bool shares_memory() const { return transport_ && transport_->shares_memory(); }
  std::vector<std::span<std::byte>> share(int64_t size);

 private:
  std::vector<MessageReader> send_to_each(const std::function<const Message&(int)>& message_for);

  Completion start_in_transport(std::span<float> values);
  void sum_by_slices(std::span<float> values);

  int rank_ = 0;
  int size_ = 1;
  std::unique_ptr<Transport> transport_;
  std::vector<Usage> usage_{1};  // by peer, so that threads on different peers share nothing
  std::vector<std::byte> to_self_;
  int64_t to_self_size_ = 0;
};

// Reads an array of floats from each message, and adds them up in that order.
void sum_received(std::span<MessageReader> messages, std::span<float> sum);

}  // namespace disttrain
