#pragma once

#include "gpu/inbox.h"
#include "gpu/kernels/fields.h"
#include "gpu/kernels/samples.h"
#include "graph/graph.h"

namespace disttrain::gpu {

// A Batch in a device's memory.
struct Pass {
  struct Input {
    std::span<const float> values{};
    PictureSource pictures{};  // or these, if they have `means`
  };

  std::span<const int64_t> samples;
  std::span<const float> labels;
  std::span<const float> weights;
  std::vector<Input> inputs{};
  std::vector<Hop> hops{};
  std::vector<std::span<const Field>> fields{};  // by node, for embeddings
};

// A step's distinct rows of one table.
struct TableUse {
  int64_t count = 0;
  const float* rows = nullptr;                    // on the device
  float* gradients = nullptr;                     // likewise; null if none are wanted
  std::vector<std::span<const int64_t>> slots{};  // on the host, by pass: the row of each id
};

// Adds pass `index` of a step to the inbox. `tables` are by parameter.
Pass post_pass(const Graph& graph, const Batch& batch, std::span<const TableUse> tables, int index,
               Inbox& inbox);

}  // namespace disttrain::gpu
