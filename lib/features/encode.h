#pragma once

#include "features/feature.h"

namespace disttrain {

// Writes every row's features as data/samples.h describes, and returns the model's inputs. With
// `unit_rows`, the sizes of each row's dense values add up to 1.
std::vector<Input> encode_features(const Table& table, const std::vector<Feature>& features,
                                   ArrayWriter& arrays, bool unit_rows = false);

}  // namespace disttrain
