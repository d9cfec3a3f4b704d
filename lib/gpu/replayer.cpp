#include "gpu/replayer.h"

#include <algorithm>

namespace disttrain::gpu {

void Replayer::run(uint64_t shape, const Work& step) {
  if (!records_) return step();
  // NCCL wants a collective recorded on all ranks or on none, so all go by the shapes of all.
  uint64_t shapes = 0;
  for (MessageReader& message : link_.workers.allgather(Message().add_value(shape)))
    shapes = mix64(shapes + message.value<uint64_t>());

  const auto [place, is_new] = recordings_.try_emplace(shapes);
  if (!is_new) {
    if (!place->second) place->second = device_.record(step);
    return place->second();
  }
  drop_recordings();  // they hold a step's worth of memory, which this step may need
  step();
}

void Replayer::make_room() {
  double crowded = device_.is_crowded() ? 1 : 0;
  link_.workers.allreduce(std::span(&crowded, 1));
  if (crowded > 0) drop_recordings();
}

void Replayer::drop_recordings() {
  if (std::ranges::none_of(recordings_, [](const auto& each) { return bool(each.second); })) return;
  device_.wait();
  for (auto& [shapes, recording] : recordings_) recording = {};
  device_.release_recordings();
}

}  // namespace disttrain::gpu
