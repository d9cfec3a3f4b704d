#include "comm/group.h"

#include <algorithm>

#include "core/range.h"
#include "core/stopwatch.h"
#include "core/vectors.h"

namespace disttrain {
namespace {

// Floats for each rank in one round of a long sum: the copies stay in cache.
constexpr int64_t slice_size = 1 << 16;

}  // namespace

void sum_received(std::span<MessageReader> messages, std::span<float> sum) {
  std::vector<const float*> parts;
  for (MessageReader& message : messages) {
    parts.push_back(message.array<float>(std::ssize(sum)).data());
  }
  sum_in_order(parts, sum);
}

Group::Group(int rank, int size, std::unique_ptr<Transport> transport)
    : rank_(rank), size_(size), transport_(std::move(transport)), usage_(size) {}

Usage Group::usage() const {
  Usage total{.bytes_sent = transport_ ? transport_->bytes_summed() : 0};
  for (const Usage& peer : usage_) {
    total.seconds += peer.seconds;
    total.bytes_sent += peer.bytes_sent;
    total.bytes_received += peer.bytes_received;
  }
  return total;
}

void Group::send(int peer, const Message& message) {
  if (peer != rank_) {
    const TimedSpan timed(usage_[peer].seconds);
    const Timeline::Span span(timeline, "send");
    usage_[peer].bytes_sent += message.size();
    return transport_->send(peer, message);
  }
  to_self_size_ = message.size();
  if (std::ssize(to_self_) < to_self_size_) to_self_.resize(to_self_size_);
  message.write_to(to_self_.data());
}

MessageReader Group::receive(int peer) {
  if (peer == rank_) return MessageReader(Bytes(to_self_).first(to_self_size_));
  const TimedSpan timed(usage_[peer].seconds);
  const Timeline::Span span(timeline, "receive");
  const Bytes message = transport_->receive(peer);
  usage_[peer].bytes_received += std::ssize(message);
  return MessageReader(message);
}

std::vector<MessageReader> Group::send_to_each(
    const std::function<const Message&(int)>& message_for) {
  for (int distance = 1; distance <= size_; ++distance) {
    const int peer = (rank_ + distance) % size_;
    send(peer, message_for(peer));
  }
  std::vector<MessageReader> incoming(size_);
  for (int peer = 0; peer < size_; ++peer) incoming[peer] = receive(peer);
  return incoming;
}

std::vector<MessageReader> Group::exchange(std::span<const Message> outgoing) {
  return send_to_each([&](int peer) -> const Message& { return outgoing[peer]; });
}

std::vector<MessageReader> Group::allgather(const Message& message) {
  return send_to_each([&](int) -> const Message& { return message; });
}

void Group::allreduce(std::span<double> few_values) {
  std::vector<MessageReader> messages = allgather(Message().add(few_values));
  std::ranges::fill(few_values, 0);
  for (MessageReader& message : messages) {
    std::ranges::transform(few_values, message.array<double>(std::ssize(few_values)),
                           few_values.begin(), std::plus());
  }
}

Completion Group::start_in_transport(std::span<float> values) {
  const TimedSpan timed(usage_[rank_].seconds);
  return transport_->start_allreduce(values);
}

Completion Group::start_allreduce(std::span<float> values) {
  if (size_ == 1) return [] {};
  if (const Completion started = start_in_transport(values)) {
    return [this, started] {
      const TimedSpan timed(usage_[rank_].seconds);
      const Timeline::Span span(timeline, "allreduce");
      started();
    };
  }
  return [this, values] {
    const int64_t rounds = divide_up(std::ssize(values), slice_size * size_);
    for (int64_t round = 0; round < rounds; ++round) {
      sum_by_slices(Range{0, std::ssize(values)}.part(round, rounds).of(values));
    }
  };
}

void Group::sum_by_slices(std::span<float> values) {
  const auto slice = [&](int rank) {
    return Range{0, std::ssize(values)}.part(rank, size_).of(values);
  };
  std::vector<Message> outgoing(size_);
  for (int peer = 0; peer < size_; ++peer) outgoing[peer].add(slice(peer));
  std::vector<MessageReader> incoming = exchange(outgoing);
  sum_received(incoming, slice(rank_));

  for (int peer = 0; peer < size_; ++peer) {
    outgoing[peer].clear();
    if (peer != rank_) outgoing[peer].add(slice(rank_));
  }
  incoming = exchange(outgoing);
  for (int peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    std::ranges::copy(incoming[peer].array<float>(std::ssize(slice(peer))), slice(peer).begin());
  }
}

std::vector<std::span<std::byte>> Group::share(int64_t size) {
  const int64_t handle = transport_->reserve(size);
  std::vector<std::span<std::byte>> regions;
  for (MessageReader& message : allgather(Message().add_value(handle).add_value(size))) {
    const auto their_handle = message.value<int64_t>();
    regions.push_back(transport_->map(their_handle, message.value<int64_t>()));
  }
  return regions;
}

}  // namespace disttrain
