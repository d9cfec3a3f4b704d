#include "gpu/processor.h"

#include <algorithm>

#include "core/text.h"
#include "gpu/resident.h"

namespace disttrain::gpu {
namespace {

std::unique_ptr<Device> entered(std::unique_ptr<Device> device, Precision precision) {
  device->enter(precision);
  return device;
}

// Steps whose weights and gradients go through the host, and scoring.
class GpuProcessor : public Processor {
 public:
  GpuProcessor(Engine& engine, std::unique_ptr<Device> device, Precision precision)
      : engine_(engine),
        device_(entered(std::move(device), precision)),
        network_(engine, *device_, precision),
        runner_(*device_, network_, engine.graph()),
        row_gradients_(*device_) {
    if (engine.plan().is_resident)
      resident_ = std::make_unique<Resident>(engine, network_, runner_);
  }

  StepOutcome compute_gradients(std::span<const Batch> passes, const StepTerms& terms) override {
    std::vector<TableUse> tables = tables_of_replica(std::ssize(passes));
    Step step;
    network_.send_weights();
    runner_.run(passes, terms, [&](Inbox& inbox) -> Work {
      step = network_.make_room(tables, inbox);
      post_rows(tables, inbox);
      network_.post(step, passes, tables, terms, 0, inbox);
      return [this, step] { compute_for_host(step); };
    });
    StepOutcome outcome = network_.collect(1)[0];
    if (network_.is_scaled() && !engine_.plan().traffic.is_stale()) {
      double overflows = outcome.overflowed ? 1 : 0;
      engine_.workers().allreduce(std::span(&overflows, 1));
      outcome.overflowed = overflows > 0;
    }
    if (!outcome.overflowed) fetch_gradients(step, tables);
    return outcome;
  }

  void prepare_to_score() override {
    if (resident_) resident_->copy_all_back();
    runner_.replayer.make_room();
    has_weights_to_score_ = false;
  }

  std::span<const float> score(const Batch& batch) override {
    device_->enter(Precision::fp32);
    std::vector<TableUse> tables = tables_of_replica(1);
    std::span<const float> outputs;
    explain_exhaustion(
        [&] {
          if (!std::exchange(has_weights_to_score_, true)) network_.send_weights();
          Pass pass{};
          runner_.inbox.send([&] {
            post_rows(tables, runner_.inbox);
            pass = post_pass(engine_.graph(), batch, tables, 0, runner_.inbox);
          });
          outputs = network_.score(pass);
        },
        [&] { return fmt::format("scoring {} at once", counted(batch.rows(), "row")); });
    return outputs;
  }

  int64_t rows_at_once() const override {
    return std::clamp<int64_t>((1 << 24) / engine_.graph().widest_value(), 8, 1 << 16);
  }

  bool takes_pictures() const override { return true; }
  StepQueue* queue() override { return resident_.get(); }

 private:
  void compute_for_host(const Step& step) const {
    network_.compute_gradients(step, {});
    if (!network_.is_scaled()) return;
    judge_gradients(*device_, network_.trained_gradients(), step.row_gradients, step.orders);
    unscale(*device_, network_.trained_gradients(), network_.ledger());
    unscale(*device_, step.row_gradients, network_.ledger());
  }

  // The rows that Engine::fetch has brought.
  std::vector<TableUse> tables_of_replica(int64_t pass_count) {
    const std::vector<Parameter>& parameters = engine_.graph().parameters;
    std::vector<TableUse> tables(parameters.size());
    for (int pass = 0; pass < pass_count; ++pass) {
      const std::span<const ParameterView> views = engine_.replica().begin_pass(pass);
      for (size_t index = 0; index < tables.size(); ++index) {
        if (!parameters[index].is_table()) continue;
        tables[index].count = std::ssize(views[index].weights) / parameters[index].row_width();
        tables[index].slots.push_back(views[index].slots);
      }
    }
    return tables;
  }

  void post_rows(std::span<TableUse> tables, Inbox& inbox) {
    for (size_t index = 0; index < tables.size(); ++index) {
      if (tables[index].count > 0)
        tables[index].rows = inbox.add_varying<float>(engine_.replica().views()[index].weights);
    }
  }

  void fetch_gradients(const Step& step, std::span<const TableUse> tables) {
    network_.fetch_gradients_and_buffers();
    const std::span<const float> all = row_gradients_.fetch<float>(step.row_gradients);
    for (size_t index = 0; index < tables.size(); ++index) {
      if (tables[index].count == 0 || tables[index].gradients == nullptr) continue;
      const std::span<float> into = engine_.replica().views()[index].gradients;
      std::ranges::copy(
          all.subspan(tables[index].gradients - step.row_gradients.data(), into.size()),
          into.begin());
    }
  }

  Engine& engine_;
  std::unique_ptr<Device> device_;
  Network network_;
  Runner runner_;
  std::unique_ptr<Resident> resident_;
  PinnedMemory row_gradients_;
  bool has_weights_to_score_ = false;
};

}  // namespace

std::unique_ptr<Processor> make_processor(Engine& engine, std::unique_ptr<Device> device,
                                          Precision precision) {
  std::unique_ptr<Processor> made;
  explain_exhaustion(
      [&] { made = std::make_unique<GpuProcessor>(engine, std::move(device), precision); },
      [] {
        return "for the model itself. Is another program using it? A lower cluster.gpu_state_gb "
               "keeps tables and optimizer state in the host's memory";
      });
  return made;
}

}  // namespace disttrain::gpu
