#include <c10/util/Exception.h>

// LibTorch has a CHECK of its own.
#undef CHECK
#include <doctest/doctest.h>

#include <numeric>

#include "gpu/gpus.h"
#include "gpu/inbox.h"
#include "gpu/link.h"
#include "gpu/processor.h"
#include "optim/loss_scale.h"
#include "tests/support/check.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

struct Calls {
  int64_t recordings = 0;
  int64_t replays = 0;
  int64_t waits_for_latest = 0;  // which leave the device with nothing to do
  bool is_full = false;
};

// The simulated device, with a count of the calls that would cost time on a real one.
class CountingDevice : public gpu::Device {
 public:
  explicit CountingDevice(Calls& calls) : calls_(calls) {}

  int index() const override { return inner_->index(); }
  void* stream() const override { return inner_->stream(); }
  void enter(Precision /*precision*/) const override {}
  void check_launch() const override {
    TORCH_CHECK_WITH(OutOfMemoryError, !calls_.is_full, "CUDA out of memory");
  }
  void copy(void* to, const void* from, size_t bytes) const override {
    inner_->copy(to, from, bytes);
  }
  void zero(void* memory, size_t bytes) const override { inner_->zero(memory, bytes); }
  gpu::Work mark() const override {
    return [this, own = ++marks_] { calls_.waits_for_latest += own == marks_ ? 1 : 0; };
  }
  gpu::Work beside(const gpu::Work& work) const override { return inner_->beside(work); }
  std::shared_ptr<void> pin(std::span<std::byte> /*memory*/) const override { return {}; }
  gpu::Work record(const gpu::Work& work) override {
    ++calls_.recordings;
    return [this, work] { ++calls_.replays, work(); };
  }
  void release_recordings() override {}
  std::unique_ptr<gpu::Link> link(Group& workers, bool /*is_on_one_host*/) const override {
    return gpu::link_through_host(*this, workers);
  }

 private:
  Calls& calls_;
  std::unique_ptr<Device> inner_ = gpu::open_simulated();
  mutable int64_t marks_ = 0;
};

Job resident_job(const std::string& model, const std::string& data) {
  Job job = make_job(
      fmt::format(R"({{"model": "{}", "dataset": {{"type": "synthetic", {}}}}})", model, data));
  job.place(1, 1);
  job.plan.is_resident = true;
  return job;
}

struct Queued {
  Queued(const std::string& model, const std::string& data)
      : job(resident_job(model, data)),
        engine(job.graph, job.plan, {job.settings.optimizer->rule(), Random(1)}, groups),
        processor(gpu::make_processor(engine, std::make_unique<CountingDevice>(calls),
                                      Precision::fp32)) {}

  // Every fifth batch is short.
  void add_steps(int count) {
    for (int done = 0; done < count; ++done) {
      const int64_t size = ++step % 5 == 0 ? 7 : 20;
      Batch batch;
      job.dataset->fill({.positions = {0, size}, .random = Random(step), .leaves_pictures = true},
                        batch);
      processor->queue()->add({&batch, 1}, {Random(step), size},
                              job.settings.optimizer->update(step, 1));
    }
  }

  Calls calls;
  Job job;
  Groups groups;
  Engine engine;
  std::unique_ptr<Processor> processor;
  int64_t step = 0;
};

TEST_CASE("gpu: once warm a step is one replay and the host never waits for it") {
  for (const auto& [model, data] :
       {std::pair{"ncf", R"("kind": "ratings", "users": 900, "items": 700, "samples": 5000)"},
        {"sentiment", R"("kind": "text", "samples": 90, "length": 30, "categories": 5000)"},
        {"resnet20", R"("kind": "images", "samples": 30, "image_size": 4)"},
        {"gcn", R"("kind": "graph", "samples": 60, "test_samples": 9, "edges": 200)"}}) {
    CAPTURE(model);
    Queued queued(model, data);
    queued.add_steps(10);
    CHECK(queued.calls.recordings <= 3);
    queued.calls = {};
    queued.add_steps(15);
    CHECK(queued.calls.replays == 15);
    CHECK(queued.calls.recordings == 0);
    CHECK(queued.calls.waits_for_latest == 0);
    CHECK(queued.processor->queue()->collect().back().tally.count == 7);
    CHECK(queued.calls.waits_for_latest == 1);
  }
}

TEST_CASE("gpu: running out of memory names the batch and suggests accumulation") {
  Queued queued("mlp", R"("samples": 50)");
  queued.calls.is_full = true;
  CHECK_THROWS_WITH(queued.add_steps(1), doctest::Contains("ran out of memory with batch_size 20"));
  CHECK_THROWS_WITH(queued.add_steps(1), doctest::Contains("accumulation_steps"));
}

TEST_CASE("gpu: an inbox grows and its shape follows only what is fixed") {
  const std::unique_ptr<gpu::Device> device = gpu::open_simulated();
  gpu::Inbox inbox(*device);
  const auto send = [&](int fixed_count, int varying_count) {
    std::vector<int> fixed(fixed_count);
    std::vector<int> varying(varying_count);
    std::iota(fixed.begin(), fixed.end(), 5);
    std::iota(varying.begin(), varying.end(), -9);
    std::span<const int> first;
    const int* second = nullptr;
    inbox.send([&] {
      second = inbox.add_varying<int>(varying);
      first = inbox.add<int>(fixed);
    });
    CHECK(std::ranges::equal(first, fixed));
    CHECK(std::ranges::equal(std::span(second, varying.size()), varying));
    return std::pair(inbox.shape(), first.data());
  };
  const auto large = send(50'000, 70'000);
  CHECK(send(50'000, 3) == large);
  CHECK(send(49'999, 3).first != large.first);
}

TEST_CASE("gpu: the loss scale doubles after calm steps and halves down to 1") {
  LossScale scale;
  CHECK(scale.at(1999) == 65'536);
  CHECK(scale.at(4000) == 4 * 65'536);
  CHECK(scale.at(1'000'000) == 1 << 24);
  REQUIRE(scale.lower(4001));
  CHECK(scale.at(6000) == 2 * 65'536);
  CHECK(scale.at(6001) == 4 * 65'536);
  while (scale.lower(4001)) continue;
  CHECK(scale.at(4001) == 1);
}

}  // namespace
TEST_CASE("gpu: workers take the least used of the GPUs that they see") {
  using Taken = std::vector<int>;
  CHECK(gpu::deal_gpus({{"a", "b"}, {"c", "d"}, {"a", "b"}, {"c", "d"}, {"a", "b"}}) ==
        Taken{0, 0, 1, 1, 0});
  CHECK(gpu::deal_gpus({{"b"}, {"b", "a"}, {"c"}}) == Taken{0, 1, 0});
}

}  // namespace disttrain::testing
