#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "data/batch.h"
#include "ops/loss.h"
#include "optim/rule.h"

namespace disttrain {

enum class Precision { fp32, tf32, bf16, fp16 };

// What a step's passes need beside their batches.
struct StepTerms {
  Random random{0};
  int64_t batch_size = 1;  // global: every sample weighs the same, whichever worker has it
  float smoothing = 0;
  float loss_scale = 1;

  constexpr float gradient_scale() const { return loss_scale / static_cast<float>(batch_size); }
};

struct StepOutcome {
  Tally tally{};            // this worker's own
  bool overflowed = false;  // on any worker that waits for this one; the step then left no trace
};

// Whole steps on a device that keeps the weights and optimizer state. The engine's copies are
// brought up to date only on request.
class StepQueue {
 public:
  static constexpr int64_t capacity = 256;

  virtual ~StepQueue() = default;

  // Returns without waiting for the device. The batches may then be reused.
  virtual void add(std::span<const Batch> passes, const StepTerms& terms, const Update& update) = 0;

  // Waits for the steps added so far. All that follow one that overflowed do so too.
  virtual std::vector<StepOutcome> collect() = 0;

  virtual void copy_dense_weights_back() = 0;
  virtual void copy_all_back() = 0;
};

// Where a worker computes: its cores or a GPU. All workers make each call together.
class Processor {
 public:
  virtual ~Processor() = default;

  // After Engine::fetch. Leaves the gradients of the passes in the engine's replica.
  virtual StepOutcome compute_gradients(std::span<const Batch> passes, const StepTerms& terms) = 0;

  // Comes before a series of Engine::fetch and `score`, in which no weight changes.
  virtual void prepare_to_score() {}
  // {rows, signature.outputs}, valid until the next call.
  virtual std::span<const float> score(const Batch& batch) = 0;
  // How many rows are best scored at once.
  virtual int64_t rows_at_once() const = 0;

  virtual bool takes_pictures() const { return false; }

  // If there is one, it takes the place of Engine::fetch, `compute_gradients` and Engine::commit.
  virtual StepQueue* queue() { return nullptr; }
};

}  // namespace disttrain
