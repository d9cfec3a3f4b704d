#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "core/range.h"
#include "data/placing.h"

namespace disttrain {

enum class Split : uint8_t { train, validation, test, none };

constexpr std::string_view name_of(Split split) {
  if (split == Split::train) return "train";
  return split == Split::validation ? "validation" : "test";
}

// The label of a row that counts for nothing.
inline constexpr float no_label = std::numeric_limits<float>::quiet_NaN();

// For ranking, a sample is this many rows: the true item, then its negatives.
inline constexpr int64_t ranking_candidates = 100;

// Each node's neighbours, in compressed rows. No node is its own.
struct Adjacency {
  std::span<const int64_t> offsets;
  std::span<const int32_t> neighbours;
};

// Node i receives target[i] * (the sum of source[j] * x[j] over its neighbours) + self[i] * x[i].
// An empty `target` or `source` is all ones, and `self` is zero past its end.
struct EdgeWeights {
  std::span<const float> target{};
  std::span<const float> source{};
  std::span<const float> self{};
};

// The edges of one round of aggregation. In a sampled batch, the targets are the first sources.
struct Hop {
  Adjacency incoming;
  Adjacency outgoing;
  Range targets;  // in a whole graph, this worker's nodes; the workers' follow in rank order
  EdgeWeights symmetric;  // a GCN's
  EdgeWeights mean;

  int64_t sources() const { return std::ssize(outgoing.offsets) - 1; }
};

// What the spans of a sampled hop point to.
struct HopStorage {
  std::vector<int64_t> incoming_offsets, outgoing_offsets;
  std::vector<int32_t> incoming, outgoing;
  std::vector<float> target, source, self, mean;
};

// A batch's images as bytes, for a GPU to place and normalise. They have the input's shape.
struct Pictures {
  struct Pick {
    int64_t picture;
    Placing placing;
  };

  std::vector<Pick> picks;          // one a row
  std::span<const uint8_t> pixels;  // in `storage`, or all of a small dataset
  std::vector<uint8_t> storage;
  std::span<const float> means, scales;  // by channel; none if the column has `values` instead
};

// One input's values for the rows of a batch. Images are {height, width, channels}.
struct Column {
  std::vector<int64_t> ids;
  std::vector<int64_t> offsets;   // for bags: where each row's ids begin, and then their end
  std::span<const float> values;  // in `storage`, or in the dataset itself
  std::vector<float> storage;
  Pictures pictures;

  std::span<float> allocate(int64_t size) {
    storage.resize(size);
    values = storage;
    return storage;
  }
};

// One worker's share of a global batch. It may be empty.
struct Batch {
  std::vector<int64_t> samples;  // each row's number in the data, which keys its random choices
  std::vector<Column> inputs;
  std::vector<float> labels;   // of the first rows: in a sampled graph, neighbours follow those
  std::vector<float> weights;  // one a label; none if all are 1

  std::vector<Hop> hops;  // one for a whole graph, or else one for each aggregation in turn
  std::vector<HopStorage> hop_storage;

  int64_t rows() const { return std::ssize(samples); }
};

}  // namespace disttrain
