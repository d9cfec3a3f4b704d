#include "gpu/processor.h"

#include <algorithm>

#include "core/text.h"
#include "gpu/replayer.h"
#include "gpu/resident.h"

namespace disttrain::gpu {
namespace {

std::unique_ptr<Device> entered(std::unique_ptr<Device> device, Precision precision) {
  device->enter(precision);
  return device;
}

std::string advice_for(const Graph& graph, std::span<const Batch> passes, const StepTerms& terms) {
  if (graph.signature.is_whole_graph())
    return "on the whole graph. Use more GPUs, or sample neighbours with dataset.fanouts";
  return fmt::format(
      "with batch_size {}, of which this worker computes {} at once. Raise accumulation_steps "
      "from {} to compute the same batch in more passes, or lower batch_size",
      with_commas(terms.batch_size), counted(std::ssize(passes[0].labels), "sample"),
      passes.size());
}

class GpuProcessor : public Processor, public StepQueue {
 public:
  GpuProcessor(Engine& engine, std::unique_ptr<Device> device, Precision precision)
      : engine_(engine),
        device_(entered(std::move(device), precision)),
        inbox_(*device_),
        network_(engine, *device_, precision),
        replayer_(*device_, network_.link(), engine.graph().signature.sampled_hops == 0),
        row_gradients_(*device_) {
    if (engine.plan().is_resident) resident_ = std::make_unique<Resident>(engine, network_);
  }

  StepOutcome compute_gradients(std::span<const Batch> passes, const StepTerms& terms) override {
    std::vector<TableUse> tables = tables_of_replica(std::ssize(passes));
    Step step;
    run(passes, terms, [&]() -> Work {
      step = network_.make_room(tables, inbox_);
      post_rows(tables);
      network_.post(step, passes, tables, terms, 0, inbox_);
      return [this, step] { compute_for_host(step); };
    });
    StepOutcome outcome = network_.collect(1)[0];
    if (is_scaled() && !engine_.plan().traffic.is_stale()) {
      double overflows = outcome.overflowed ? 1 : 0;
      engine_.workers().allreduce(std::span(&overflows, 1));
      outcome.overflowed = overflows > 0;
    }
    if (!outcome.overflowed) fetch_gradients(step, tables);
    return outcome;
  }

  void prepare_to_score() override {
    if (resident_) copy_all_back();
    replayer_.make_room();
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
          inbox_.send([&] {
            post_rows(tables);
            pass = post_pass(engine_.graph(), batch, tables, 0, inbox_);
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
  StepQueue* queue() override { return resident_ ? this : nullptr; }

  void add(std::span<const Batch> passes, const StepTerms& terms, const Update& update) override {
    resident_->number_rows(passes);
    run(passes, terms, [&] { return resident_->post(passes, terms, update, queued_, inbox_); });
    ++queued_;
    is_ahead_ = true;
  }

  std::vector<StepOutcome> collect() override {
    return network_.collect(std::exchange(queued_, 0));
  }

  void copy_dense_weights_back() override {
    if (!is_ahead_) return;
    network_.fetch_weights();
    device_->wait();
  }

  void copy_all_back() override {
    if (std::exchange(is_ahead_, false)) resident_->copy_back();
  }

 private:
  bool is_scaled() const { return network_.precision == Precision::fp16; }

  // `post` fills the inbox, and returns the device's part of the step.
  void run(std::span<const Batch> passes, const StepTerms& terms,
           const std::function<Work()>& post) {
    device_->enter(network_.precision);
    explain_exhaustion(
        [&] {
          if (!resident_) network_.send_weights();
          Work step;
          inbox_.send([&] { step = post(); });
          replayer_.run(inbox_.shape(), step);
        },
        [&] { return advice_for(engine_.graph(), passes, terms); });
  }

  void compute_for_host(const Step& step) const {
    network_.compute_gradients(step, {});
    if (!is_scaled()) return;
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

  void post_rows(std::span<TableUse> tables) {
    for (size_t index = 0; index < tables.size(); ++index) {
      if (tables[index].count > 0)
        tables[index].rows = inbox_.add_varying<float>(engine_.replica().views()[index].weights);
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
  Inbox inbox_;
  Network network_;
  std::unique_ptr<Resident> resident_;
  Replayer replayer_;
  PinnedMemory row_gradients_;
  int64_t queued_ = 0;
  bool is_ahead_ = false;  // of the engine's holdings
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
