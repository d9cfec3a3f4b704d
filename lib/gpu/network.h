#pragma once

#include "engine/engine.h"
#include "gpu/filters.h"
#include "gpu/kernels/orders.h"
#include "gpu/link.h"
#include "gpu/pass.h"

namespace disttrain {
class Tape;
}

namespace disttrain::gpu {

// All that a step's kernels are told. The same inbox shape means the same sizes and addresses here.
struct Step {
  std::vector<Pass> passes{};
  const Orders* orders = nullptr;
  std::span<float> rows{};           // room for all tables' distinct rows
  std::span<float> row_gradients{};  // and for their gradients, at the same places
  FieldBounds most{};
};

struct PassState;
using OnGradient = std::function<void(int parameter)>;

// The model on a device: its dense weights and gradients, laid out as in the engine's replica, and
// the passes over them.
class Network {
 public:
  Network(Engine& engine, const Device& used, Precision wanted);
  ~Network();

  // Spans of the device's memory, by parameter. Tables have none.
  std::span<const ParameterView> views() const { return views_; }
  std::span<float> trained_gradients() const { return trained_.of(gradients_.span()); }
  std::span<float> buffers() const { return buffers_.of(weights_.span()); }
  bool is_scaled() const { return precision == Precision::fp16; }
  Ledger* ledger() const { return ledger_.data(); }

  // A group of one where the passes and updates need nothing of other workers.
  Link& link() const { return *link_; }
  Link& norm_link() const { return engine_.plan().traffic.local_batch_norm ? *no_link_ : *link_; }

  // Between the device and the replica. None waits.
  void send_weights() const;
  void fetch_weights() const;
  void fetch_gradients_and_buffers() const;

  // Within Inbox::send. Gives each table its place among the step's rows and gradients.
  Step make_room(std::span<TableUse> tables, Inbox& inbox);
  // Then this completes the step, whose outcome will have this place in the ledger.
  void post(Step& step, std::span<const Batch> passes, std::span<const TableUse> tables,
            const StepTerms& terms, int64_t place, Inbox& inbox) const;

  // `on_gradient` hears of dense gradients as they are complete, or else never.
  void compute_gradients(const Step& step, const OnGradient& on_gradient) const;

  // These wait for the device. The second clears the ledger.
  std::span<const float> score(const Pass& pass);
  std::vector<StepOutcome> collect(int64_t count);

  const Device& device;
  const Precision precision;

 private:
  PassState begin(const Step& step, const Pass& pass, bool training,
                  const OnGradient& on_gradient) const;
  at::Tensor forward(PassState& state) const;

  Engine& engine_;
  std::unique_ptr<Tape> tape_;
  Group alone_;
  std::unique_ptr<Link> no_link_;
  std::unique_ptr<Link> link_;
  DeviceArray<float> weights_;
  DeviceArray<float> gradients_;
  std::vector<ParameterView> views_;
  Filters filters_;
  Range trained_;
  Range buffers_;
  std::array<std::shared_ptr<void>, 2> pins_;
  DeviceArray<Ledger> ledger_;
  DeviceArray<float> rows_;  // and then their gradients
  FieldBounds most_;
  PinnedMemory results_;
};

}  // namespace disttrain::gpu
