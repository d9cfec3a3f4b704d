#pragma once

#include <array>

#include "engine/processor.h"

namespace disttrain::gpu {

// What a device keeps of the steps since the host last asked. It begins as zeros.
struct Ledger {
  bool has_overflowed;  // then no later step is applied either
  float factor;         // for the present step's gradients: it undoes the loss scale, and clips
  std::array<StepOutcome, StepQueue::capacity> outcomes;
};

// What changes from step to step. Kernels read it from the device's memory, so that a recording
// serves every step.
struct Orders {
  StepTerms terms;
  Random dropout;
  double clip_norm;  // 0 for none
  Ledger* ledger;
  int64_t place;  // of the step's outcome
};

}  // namespace disttrain::gpu
