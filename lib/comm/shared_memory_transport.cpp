#include "comm/shared_memory_transport.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "comm/descriptor_passing.h"
#include "comm/shared_counter.h"
#include "core/error.h"
#include "core/mapping.h"
#include "core/range.h"

// A group shares one anonymous file: a header, a mailbox for each ordered pair of ranks, and then
// regions that any rank appends as it needs them. Nothing outlives the last process.
namespace disttrain {
namespace {

struct alignas(cache_line) Header {
  std::atomic<int64_t> reserved;  // bytes handed out after the mailboxes
};

// Two slots take turns, so that one can be written while the other is read.
struct Mailbox {
  struct Slot {
    Range region;
    int64_t size;
  };

  SharedCounter posted;
  SharedCounter released;
  std::array<Slot, 2> slots;
};

// This process's view of one mailbox.
struct Lane {
  std::array<Range, 2> regions;
  std::array<Mapping, 2> mappings;
  uint32_t count = 0;
};

int64_t control_size(int64_t ranks) {
  return int64_t{sizeof(Header)} + ranks * ranks * int64_t{sizeof(Mailbox)};
}

// Unlike ftruncate, this cannot undo a longer extension by another rank.
void extend(const Descriptor& file, int64_t size) {
  if (TEMP_FAILURE_RETRY(::fallocate(file.get(), 0, size - 1, 1)) != 0) {
    throw_errno("cannot grow shared memory");
  }
}

class SharedMemoryTransport : public Transport {
 public:
  SharedMemoryTransport(Descriptor file, int rank, int size)
      : file_(std::move(file)),
        control_(Mapping::of_file(file_, 0, control_size(size), true)),
        rank_(rank),
        size_(size),
        outgoing_(size),
        incoming_(size) {}

  void send(int peer, const Message& message) override {
    Mailbox& box = mailbox(rank_, peer);
    Lane& lane = outgoing_[peer];
    box.released.wait_for(lane.count - 1);
    Mailbox::Slot& slot = box.slots.at(lane.count % 2);
    slot.size = message.size();
    if (slot.size > slot.region.size()) regrow(slot);
    message.write_to(view(lane, slot).data());
    box.posted.publish(++lane.count);
  }

  Bytes receive(int peer) override {
    Mailbox& box = mailbox(peer, rank_);
    Lane& lane = incoming_[peer];
    box.released.publish(lane.count);
    box.posted.wait_for(lane.count + 1);
    const Bytes message = view(lane, box.slots.at(lane.count % 2));
    ++lane.count;
    return message;
  }

  bool shares_memory() const override { return true; }

  int64_t reserve(int64_t size) override {
    const int64_t alignment = size >= Mapping::huge_page ? Mapping::huge_page : Mapping::page;
    const int64_t padded = size + alignment;
    const int64_t start = control_size(size_) + control_.as<Header>()[0].reserved.fetch_add(padded);
    extend(file_, start + padded);
    return round_up(start, alignment);
  }

  std::span<std::byte> map(int64_t handle, int64_t size) override {
    return shared_.emplace_back(Mapping::of_file(file_, handle, size, true)).as();
  }

 private:
  Mailbox& mailbox(int from, int to) const {
    return reinterpret_cast<Mailbox*>(control_.as().data() + sizeof(Header))[from * size_ + to];
  }

  void regrow(Mailbox::Slot& slot) {
    if (slot.region.size() > 0) {
      ::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, slot.region.begin,
                  slot.region.size());
    }
    const int64_t capacity = round_up(slot.size + slot.size / 2, Mapping::page);
    const int64_t start = reserve(capacity);
    slot.region = {start, start + capacity};
  }

  std::span<std::byte> view(Lane& lane, const Mailbox::Slot& slot) const {
    Mapping& mapping = lane.mappings.at(lane.count % 2);
    if (std::exchange(lane.regions.at(lane.count % 2), slot.region) != slot.region) {
      mapping = Mapping::of_file(file_, slot.region.begin, slot.region.size(), true);
    }
    return mapping.as().first(slot.size);
  }

  Descriptor file_;
  Mapping control_;
  int rank_;
  int size_;
  std::vector<Lane> outgoing_;
  std::vector<Lane> incoming_;
  std::vector<Mapping> shared_;
};

}  // namespace

std::unique_ptr<Transport> connect_shared_memory(const Rendezvous& rendezvous,
                                                 const std::string& name, int rank, int size) {
  const std::string key = name + "/memory";
  Descriptor file = rank == 0 ? anonymous_file("disttrain") : fetch_descriptor(rendezvous.get(key));
  if (rank == 0) {
    extend(file, control_size(size));
    offer_descriptor(file, size - 1,
                     [&](const std::string& address) { rendezvous.set(key, address); });
  }
  return std::make_unique<SharedMemoryTransport>(std::move(file), rank, size);
}

}  // namespace disttrain
