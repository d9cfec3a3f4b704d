#pragma once

#include <functional>
#include <optional>

#include "engine/engine.h"
#include "engine/processor.h"
#include "report/scores.h"
#include "train/job.h"

namespace disttrain {

using OutputObserver =
    std::function<void(std::span<const float> outputs, std::span<const float> labels)>;

// Scores each sample of a split once. Collective; the scores are on worker 0. Returns nothing, on
// every worker, if one of them wants to stop first.
std::optional<Scores> evaluate(const Job& job, Split split, Engine& engine, Processor& processor,
                               const std::function<bool()>& wants_stop,
                               const OutputObserver& observe = {});

}  // namespace disttrain
