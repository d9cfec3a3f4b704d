#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "core/range.h"

namespace disttrain {

enum class Split { train, validation, test };

constexpr std::string_view name_of(Split split) {
  if (split == Split::train) return "train";
  return split == Split::validation ? "validation" : "test";
}

// The label of a row that counts for nothing.
inline constexpr float no_label = std::numeric_limits<float>::quiet_NaN();

// For ranking, a sample is this many rows: the true item, then its negatives.
inline constexpr int64_t ranking_candidates = 100;

// A symmetric, weighted graph in compressed rows.
struct Adjacency {
  std::span<const int64_t> offsets;
  std::span<const int32_t> neighbours;
  std::span<const float> weights;
};

// One input's values for the rows of a batch. Images are {height, width, channels}.
struct Column {
  std::vector<int64_t> ids;
  std::span<const float> values;  // in `storage`, or in the dataset itself
  std::vector<float> storage;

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
  std::vector<float> labels;

  // For a graph, the rows are these nodes, and the workers' nodes follow in rank order.
  Adjacency edges;
  Range nodes;

  int64_t rows() const { return std::ssize(labels); }
};

}  // namespace disttrain
