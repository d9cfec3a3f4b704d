#include "comm/gloo_transport.h"

#include <ATen/ops/from_blob.h>

#include <array>
#include <cstring>

#include "comm/gloo_backend.h"
#include "comm/patience.h"
#include "core/range.h"

namespace disttrain {
namespace {

// Gloo moves nothing until the receiver has offered a buffer, and accepts anything that fits it.
// So a receiver offers the next buffer as soon as a message is in, and a message takes one trip.
// A frame is the message's size and then its bytes. Both ends grow the offer by the same rule, and
// what does not fit it follows under a second tag.
constexpr int head_tag = 0;
constexpr int overflow_tag = 1;
constexpr int64_t size_field = sizeof(int64_t);
constexpr int64_t largest_frame = int64_t{1} << 38;

constexpr int64_t smallest_ring_sum = 1 << 15;

using Work = c10::intrusive_ptr<c10d::Work>;

struct Frame {
  std::vector<std::byte> bytes;
  std::vector<Work> in_flight;

  void make_room(int64_t size) {
    if (std::ssize(bytes) < size) bytes.resize(size);
  }

  std::vector<at::Tensor> tensor(Range range) {
    return {at::from_blob(bytes.data() + range.begin, {range.size()}, at::kByte)};
  }

  void wait() {
    for (const Work& work : std::exchange(in_flight, {})) work->wait();
  }
};

// One direction between two ranks. Its frames take turns, so one can be in use during a transfer.
struct Lane {
  std::array<Frame, 2> frames;
  int64_t count = 0;
  int64_t offer = 4096;

  Frame& current() { return frames.at(count % 2); }

  void advance(int64_t frame_size) {
    ++count;
    if (frame_size > offer) offer = frame_size + frame_size / 4;
  }
};

class GlooTransport : public Transport {
 public:
  GlooTransport(c10::intrusive_ptr<c10d::Backend> backend, int size)
      : outgoing_(size), incoming_(size), backend_(std::move(backend)) {}

  void send(int peer, const Message& message) override {
    Lane& lane = outgoing_[peer];
    Frame& frame = lane.current();
    const int64_t size = size_field + message.size();
    over_the_wire([&] {
      frame.wait();
      frame.make_room(size);
      std::memcpy(frame.bytes.data(), &size, size_field);
      message.write_to(frame.bytes.data() + size_field);
      post(&c10d::Backend::send, frame, {0, std::min(size, lane.offer)}, peer, head_tag);
      if (size > lane.offer) {
        post(&c10d::Backend::send, frame, {lane.offer, size}, peer, overflow_tag);
      }
    });
    lane.advance(size);
  }

  Bytes receive(int peer) override {
    Lane& lane = incoming_[peer];
    Frame& frame = lane.current();
    return over_the_wire([&] {
      if (lane.count == 0) make_offer(lane, peer);
      frame.wait();
      int64_t size = 0;
      std::memcpy(&size, frame.bytes.data(), size_field);
      if (size < size_field || size > largest_frame) throw Error("a frame of {} bytes", size);
      if (size > lane.offer) {
        frame.make_room(size);
        post(&c10d::Backend::recv, frame, {lane.offer, size}, peer, overflow_tag);
        frame.wait();
      }
      lane.advance(size);
      make_offer(lane, peer);
      return Bytes(frame.bytes).subspan(size_field, size - size_field);
    });
  }

  int64_t bytes_summed() const override { return bytes_summed_; }

  Completion start_allreduce(std::span<float> values) override {
    if (std::ssize(values) < smallest_ring_sum) return {};
    const int64_t size = std::ssize(outgoing_);
    bytes_summed_ +=
        std::ssize(std::as_bytes(values)) * 2 * (size - 1) / size;  // all but one slice, twice
    std::vector<at::Tensor> tensors{at::from_blob(values.data(), {std::ssize(values)}, at::kFloat)};
    const Work work = over_the_wire([&] { return backend_->allreduce(tensors); });
    return [work] { over_the_wire([&] { work->wait(); }); };
  }

 private:
  using Transfer = Work (c10d::Backend::*)(std::vector<at::Tensor>&, int, int);

  void post(Transfer transfer, Frame& frame, Range range, int peer, int tag) {
    std::vector<at::Tensor> tensor = frame.tensor(range);
    frame.in_flight.push_back(((*backend_).*transfer)(tensor, peer, tag));
  }

  void make_offer(Lane& lane, int peer) {
    lane.current().make_room(lane.offer);
    post(&c10d::Backend::recv, lane.current(), {0, lane.offer}, peer, head_tag);
  }

  int64_t bytes_summed_ = 0;
  std::vector<Lane> outgoing_;
  std::vector<Lane> incoming_;
  c10::intrusive_ptr<c10d::Backend> backend_;
};

}  // namespace

std::unique_ptr<Transport> connect_gloo(const Rendezvous& rendezvous, const std::string& name,
                                        int rank, int size) {
  return std::make_unique<GlooTransport>(
      over_the_wire([&] { return make_gloo_backend(rendezvous, name, rank, size); }), size);
}

}  // namespace disttrain
