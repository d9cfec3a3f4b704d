#pragma once

#include "comm/group.h"
#include "train/evaluator.h"

// An evaluator on a host that has not the run's folder. In a group of two, the first rank watches
// the folder, and the second scores.
namespace disttrain {

// For the first. The group must outlive it.
Scorer far_scorer(Group& pair);
void dismiss_far_scorer(Group& pair);

void score_for_chief(const Job& job, Group& pair, const std::function<bool()>& wants_stop);

}  // namespace disttrain
