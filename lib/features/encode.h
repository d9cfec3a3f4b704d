#pragma once

#include "features/feature.h"

namespace disttrain {

struct EncodedBags {
  std::vector<int32_t> ids;
  std::vector<int64_t> offsets{0};
};
EncodedBags encode_bags(const Feature& feature, const Table& table, const Table::Block& block);

// All the other features of a block.
struct EncodedRows {
  std::vector<float> values;  // {rows, dense features}
  std::vector<int32_t> ids;   // {rows, the others}
};
EncodedRows encode_rows(const std::vector<Feature>& features, const Table& table,
                        const Table::Block& block, bool unit_rows = false);

// Writes every row's features as data/samples.h describes, and returns the model's inputs. With
// `unit_rows`, the sizes of each row's dense values add up to 1.
std::vector<Input> encode_features(const Table& table, const std::vector<Feature>& features,
                                   ArrayWriter& arrays, bool unit_rows = false);

}  // namespace disttrain
