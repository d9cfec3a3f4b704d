#pragma once

#include "launch/crew.h"
#include "train/job.h"

namespace disttrain {

struct Launched {
  int signal;          // that stopped the job early, or 0
  double peak_memory;  // of the largest rank, in bytes
};

// Trains the job on the crew's nodes, starting it again when a rank is lost. With `resuming`, it
// goes on from the newest checkpoint in the job's output, if there is one.
Launched launch(Job& job, Crew& crew, bool resuming = false);

}  // namespace disttrain
