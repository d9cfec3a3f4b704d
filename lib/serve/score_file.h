#pragma once

#include "serve/saved_model.h"

namespace disttrain {

// Scores the model on a labelled input. The result has `rows`, the metrics, a Diagnosis's tables,
// and unless `by` is empty, `groups`: the rows and metrics for each `value` of that column, largest
// first.
Json score_file(const SavedModel& model, const fs::path& input, const std::string& by);

}  // namespace disttrain
