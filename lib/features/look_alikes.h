#pragma once

#include "features/feature.h"

// Among few values, two that differ only in case, Unicode form or a final stop are likely one.
// Among many they are ids, which do differ so.
namespace disttrain {

// Within the values `found` in training.
void warn_of_look_alikes(const Feature& feature, const StringIndex& found,
                         std::vector<Remark>& remarks);

// Between a fitted category's values and those of new data, which would count as unseen. A
// number that has lost its leading zeros is an error.
void check_look_alikes(const Feature& feature, const Table& table, std::vector<Remark>& remarks);

}  // namespace disttrain
