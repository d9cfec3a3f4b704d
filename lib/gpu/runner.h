#pragma once

#include "gpu/network.h"
#include "gpu/replayer.h"

namespace disttrain::gpu {

// Sends a training step's inputs to the device, and sets the step going.
class Runner {
 public:
  Runner(Device& device, const Network& network, const Graph& graph)
      : inbox(device),
        replayer(device, network.link(), graph.signature.sampled_hops == 0),
        network_(network),
        graph_(graph) {}

  // `post` fills the inbox, and returns the device's part of the step.
  void run(std::span<const Batch> passes, const StepTerms& terms,
           const std::function<Work(Inbox&)>& post);

  Inbox inbox;
  Replayer replayer;

 private:
  const Network& network_;
  const Graph& graph_;
};

}  // namespace disttrain::gpu
