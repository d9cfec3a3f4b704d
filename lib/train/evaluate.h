#pragma once

#include <functional>
#include <optional>

#include "engine/engine.h"
#include "report/scores.h"
#include "train/job.h"

namespace disttrain {

// How many rows to compute at once, so that the widest activation stays in cache.
int64_t rows_in_cache(const Graph& graph);

using OutputObserver =
    std::function<void(std::span<const float> outputs, std::span<const float> labels)>;

// Scores each sample of a split once. Collective; the scores are on worker 0. Returns nothing, on
// every worker, if one of them wants to stop first.
std::optional<Scores> evaluate(const Job& job, Split split, Engine& engine, Executor& executor,
                               Group& workers, const std::function<bool()>& wants_stop,
                               const OutputObserver& observe = {});

}  // namespace disttrain
