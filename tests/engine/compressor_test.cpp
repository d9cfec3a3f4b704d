#include "engine/compressor.h"

#include <doctest/doctest.h>

#include "tests/support/jobs.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

constexpr const char* dense = R"({"model": {"type": "mlp", "hidden": [40, 24]},
  "dataset": {"type": "synthetic", "samples": 640, "test_samples": 10}, "batch_size": 32, "epochs": 1,
  "optimizer": {"type": "sgd", "lr": 0.02, "momentum": 0.9}, "cluster": {"workers": 3}})";

TEST_CASE("compression: what was sent and what is kept add up to the true gradients") {
  for (const char* kind : {"fp16", "bf16", "powersgd"}) {
    Job job = Job::prepare(make_document(dense, {fmt::format("strategy.compression={}", kind)}),
                           catalogues());
    job.place(3, 1);
    run_ranks(3, Wire::shared_memory, [&](Group& group) {
      Replica replica(job.graph, job.plan);
      Compressor compressor(job.graph, job.plan, replica, group, Random(1));
      const std::span<float> gradients = replica.gradients({0});
      std::vector<double> owed(gradients.size());
      for (int step = 0; step < 10; ++step) {
        for (int64_t i = 0; i < std::ssize(gradients); ++i)
          owed[i] += gradients[i] = Random(step)[group.rank()][i].normal();
        compressor.sum_replicated();
        for (size_t i = 0; group.rank() == 0 && i < owed.size(); ++i) owed[i] -= gradients[i];
      }
      const RowView<float> residual = compressor.tensors()[0].memory;
      double largest_residual = 0;
      for (int64_t i = 0; i < std::ssize(owed); ++i) {
        owed[i] -= *residual[i];
        largest_residual = std::max<double>(largest_residual, std::abs(*residual[i]));
      }
      group.allreduce(std::span(owed));
      CHECK(largest_residual > 5e-4);
      CHECK(std::ranges::all_of(owed, [](double error) { return std::abs(error) < 5e-5; }));
    });
  }
}

TEST_CASE("compression: it sends less and stays close and resumes exactly") {
  const Project project(dense);
  const Weights first = project.first_weights();
  for (const auto& [type, kind, nearness] : {std::tuple{"allreduce", "powersgd", 0.6},
                                             {"allreduce", "bf16", 0.01},
                                             {"sharded", "fp16", 0.01},
                                             {"ps", "bf16", 0.01}}) {
    const std::string run = fmt::format("{}-{}", type, kind);
    CAPTURE(run);
    const std::string strategy = fmt::format("strategy={}", type);
    const std::string compression = fmt::format("strategy.compression={}", kind);
    const Weights exact = project.train(run + "-exact", {strategy});
    const Weights whole = project.train(run, {strategy, compression});
    CHECK(distance(whole, exact) > 0);
    CHECK(distance(whole, exact) < nearness * distance(first, exact));
    CHECK(project.summary(run)["per_step"]["bytes"] <
          0.8 * project.summary(run + "-exact")["per_step"]["bytes"].get<double>());
    project.train(run + "-parts", {strategy, compression, "max_steps=7"});
    CHECK((project.resume(run + "-parts", {"max_steps=null"}) == whole));
  }
}

}  // namespace
}  // namespace disttrain::testing
