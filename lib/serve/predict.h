#pragma once

#include "serve/saved_model.h"

// Both write CSV as they go, and return how many rows or users that was.
namespace disttrain {

// A row for each row of the input, in order. `kept` are the input's columns to copy.
int64_t predict(const SavedModel& model, const fs::path& input, const Words& kept, const File& out);

// For each distinct user of the input, a row for each of the best `count` items that they have not
// seen.
int64_t recommend(const SavedModel& model, const fs::path& input, const Words& kept, int64_t count,
                  const File& out);

}  // namespace disttrain
