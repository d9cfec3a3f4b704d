#pragma once

#include <functional>
#include <optional>

#include "engine/engine.h"
#include "report/scores.h"
#include "train/job.h"

namespace disttrain {

// Scores each sample of a split once. Collective; the scores are on worker 0. Returns nothing, on
// every worker, if one of them wants to stop first.
std::optional<Scores> evaluate(const Job& job, Split split, Engine& engine, Executor& executor,
                               Group& workers, const std::function<bool()>& wants_stop);

}  // namespace disttrain
