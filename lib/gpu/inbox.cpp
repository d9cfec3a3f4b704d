#include "gpu/inbox.h"

#include <algorithm>

#include "core/range.h"

namespace disttrain::gpu {
namespace {

constexpr int64_t alignment = 256;  // as of CUDA's own allocations, which its libraries count on

}  // namespace

Inbox::Inbox(const Device& device)
    : device_(device),
      there_(device, fixed_.room + varying_.room),
      envelopes_{{{PinnedMemory(device)}, {PinnedMemory(device)}, {PinnedMemory(device)}}} {}

void Inbox::send(const Work& fill) {
  Envelope& envelope = envelopes_.at(sent_++ % envelopes_.size());
  envelope.wait_until_copied();
  while (true) {
    here_ = envelope.memory.room_for<std::byte>(there_.span().size());
    fixed_.used = varying_.used = 0;
    shape_ = 0;
    note(there_.data() + fixed_.room);
    fill();
    if (fits()) break;
    for (Side* side : {&fixed_, &varying_}) {
      if (side->used > side->room) side->room = round_up(side->used + side->used / 4, alignment);
    }
    there_ = {device_, static_cast<size_t>(fixed_.room + varying_.room)};
  }
  const Range used{fixed_.room - fixed_.used, fixed_.room + varying_.used};
  copy(device_, used.of(there_.span()), used.of(here_));
  envelope.wait_until_copied = device_.mark();
}

const void* Inbox::put(Bytes bytes, Side& side) {
  const int64_t before = side.used;
  side.used += round_up(std::ssize(bytes), alignment);
  if (!fits()) return there_.data();  // no one will read it
  const int64_t at = fixed_.room + (&side == &fixed_ ? -side.used : before);
  std::ranges::copy(bytes, here_.begin() + at);
  return there_.data() + at;
}

const void* Inbox::keep_bytes(Bytes bytes) {
  const auto [place, is_new] = kept_.try_emplace({bytes.data(), bytes.size()});
  if (is_new) place->second = upload(device_, bytes);
  note(bytes.size());
  note(place->second.data());
  return place->second.data();
}

}  // namespace disttrain::gpu
