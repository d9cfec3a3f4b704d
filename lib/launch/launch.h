#pragma once

#include "train/job.h"

namespace disttrain {

struct LaunchOptions {
  bool resuming = false;     // from the newest checkpoint in the job's output, if there is one
  int64_t trial_warmup = 0;  // above 0 for a trial, which neither scores nor saves
};

struct Launched {
  int signal;          // that stopped the job early, or 0
  double peak_memory;  // of the largest rank, in bytes
};

// Trains the job on this machine, starting it again when a rank is lost.
Launched launch(Job& job, const LaunchOptions& options);

}  // namespace disttrain
