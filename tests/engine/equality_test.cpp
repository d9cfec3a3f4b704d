#include <doctest/doctest.h>

#include "engine/engine.h"
#include "tests/support/comparison.h"
#include "tests/support/jobs.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

// Each has a last batch of 2 samples: short, and fewer than 3 workers.
constexpr const char* linear = R"({"model": "linear",
  "dataset": {"type": "synthetic", "kind": "regression", "features": 2, "samples": 66, "test_samples": 2},
  "optimizer": {"type": "sgd", "lr": 0.02, "momentum": 0.9}, "batch_size": 16, "max_steps": 20})";

constexpr const char* mlp = R"({
  "model": {"type": "mlp", "hidden": [300, 9], "batch_norm": true, "dropout": 0.2},
  "dataset": {"type": "synthetic", "kind": "images", "image_size": 7, "classes": 2, "samples": 610,
              "test_samples": 31, "augment": {"flip": true, "translate": 1}},
  "optimizer": {"type": "sgd", "lr": 0.003, "momentum": 0.9}, "batch_size": 32, "max_steps": 20})";

constexpr const char* ncf = R"({"model": {"type": "ncf", "dropout": 0.2},
  "dataset": {"type": "synthetic", "kind": "ratings", "users": 13, "items": 151, "samples": 100},
  "optimizer": {"type": "adam", "lr": 0.01, "eps": 1e-3, "weight_decay": 0.01}, "max_steps": 20})";

constexpr const char* gcn = R"({"model": {"type": "gcn", "hidden": [8, 12]},
  "dataset": {"type": "synthetic", "kind": "graph", "samples": 66, "test_samples": 35, "edges": 200},
  "optimizer": {"type": "adam", "lr": 0.01, "eps": 1e-3}, "batch_size": 32, "max_steps": 20})";

// A deep network is chaotic, so it is compared after one step.
constexpr const char* resnet = R"({"model": "resnet20",
  "dataset": {"type": "synthetic", "kind": "images", "image_size": 12, "samples": 7, "test_samples": 5},
  "optimizer": {"type": "sgd", "lr": 0.1, "momentum": 0.9}, "max_steps": 1})";

Words ncf_batches() {
  const int64_t size = make_job(ncf).train_size();
  return {fmt::format("batch_size={}", size - 2), "epochs=10"};
}

TEST_CASE("equality: linear") { Comparison(linear).check_main_strategies(); }
TEST_CASE("equality: mlp with batch norm") { Comparison(mlp).check_main_strategies(); }
TEST_CASE("equality: ncf") { Comparison(ncf, ncf_batches()).check_main_strategies(); }
TEST_CASE("equality: gcn") { Comparison(gcn).check_main_strategies(); }
TEST_CASE("equality: resnet") { Comparison(resnet).check_main_strategies(); }

TEST_CASE("equality: each shallow model on GPUs") {
  for (const char* config : {linear, mlp, gcn}) Comparison(config).check_gpus();
  Comparison(ncf, ncf_batches()).check_gpus();
  Comparison(gcn, {"dataset.samples=1", "dataset.test_samples=1"}).check_gpus();
}

// The devices' convolutions round differently. With some seeds that flips a ReLU, which moves the
// step by a hundredth; a fault would move it with all.
TEST_CASE("equality: resnet on GPUs with most seeds") {
  for (const Words& cluster :
       {Words{"cluster.workers=1"}, {"cluster.workers=3", "strategy=sharded", "batch_size=2"}}) {
    std::vector<double> errors;
    for (int seed = 1; seed <= 5; ++seed) {
      const Project project(resnet);
      Words overrides = cluster;
      overrides.push_back(fmt::format("seed={}", seed));
      const Weights expected = project.train("cpu", overrides);
      const double moved = distance(project.first_weights(overrides), expected);
      overrides.push_back(on_gpu());
      errors.push_back(distance(project.train("gpu", overrides), expected) / moved);
    }
    std::ranges::sort(errors);
    CHECK(errors[2] < equality_tolerance);
  }
}

TEST_CASE("equality: resnet with fewer samples than workers") {
  Comparison(resnet, {"batch_size=2"}).check_main_strategies({3});
}

TEST_CASE("equality: gcn with fewer nodes than workers") {
  Comparison(gcn, {"dataset.samples=1", "dataset.test_samples=1"}).check_main_strategies({3});
}

// With batches of 2, a rank has at most two rows of a table, and so none of some of three servers.
void check_server_strategy(const char* type) {
  Comparison comparison(ncf, {"batch_size=2"});
  for (const int workers : {1, 2, 3, 4}) {
    for (const int servers : {1, 2, 3}) {
      comparison.check(fmt::format(R"({{"type": "{}", "servers": {}}})", type, servers), workers,
                       (workers + servers) % 2 == 0 ? "gloo" : "shm");
    }
  }
}

TEST_CASE("equality: ps on every count of workers and servers") { check_server_strategy("ps"); }
TEST_CASE("equality: ps_load_balancing on every count") {
  check_server_strategy("ps_load_balancing");
}
TEST_CASE("equality: partitioned_ps on every count") { check_server_strategy("partitioned_ps"); }
TEST_CASE("equality: parallax on every count") { check_server_strategy("parallax"); }

TEST_CASE("equality: four workers and auto and mixes and proxies and accumulation") {
  Comparison comparison(ncf, {"batch_size=37"});
  for (const char* transport : {"shm", "gloo"}) {
    for (const int workers : {1, 2, 3, 4}) comparison.check("auto", workers, transport);
    comparison.check("allreduce", 4, transport);
    comparison.check("sharded", 4, transport, "accumulation_steps=3");
    comparison.check(R"({"type": "partitioned_ps", "servers": 3, "local_proxy": true})", 3,
                     transport);
    comparison.check(R"({"type": "allreduce", "servers": 2, "overrides":
        {"user.*": "partitioned_ps", "item.*": "sharded", "tower.0.*": "sharded", "*.bias": "ps"}})",
                     3, transport, "accumulation_steps=40");
  }
}

TEST_CASE("equality: buckets of any size") {
  Comparison comparison(mlp);
  comparison.check(R"({"type": "allreduce", "chunk_size": 1})", 4, "gloo");
  comparison.check(R"({"type": "allreduce", "bucket_bytes": 1000})", 3, "shm");
  comparison.check(R"({"type": "partitioned_ps", "servers": 2})", 4, "shm");
}

// The trainer's step, with the weight of a worker's loss open to sabotage.
Weights train_weighted(int workers, const std::function<float(int64_t, int64_t)>& weight_of) {
  Job job = make_job(linear);
  job.place(workers, 1);
  Weights weights;
  run_ranks(workers, Wire::shared_memory, [&](Group& group) {
    Groups groups{std::move(group)};
    Engine engine(job.graph, job.plan, {job.settings.optimizer->rule(), Random(1)}, groups);
    Executor executor(job.graph, groups.workers, groups.workers);
    Batch batch;
    for (int step = 1; step <= 20; ++step) {
      job.dataset->fill(
          {Split::train, {0, job.batch_size}, Random(step), groups.workers.rank(), workers}, batch);
      engine.fetch(std::span(&batch, 1));
      const Pass pass{batch, engine.replica().begin_pass(0), true};
      const std::span<const float> outputs = executor.forward(pass);
      std::vector<float> gradient(outputs.size());
      compute_loss(job.graph.signature, outputs, batch.labels,
                   {gradient, weight_of(batch.rows(), job.batch_size)});
      executor.backward(gradient);
      engine.commit({}, job.settings.optimizer->update(step, 1));
    }
    const std::span<const float> found = engine.replica().views()[0].weights;
    if (groups.workers.rank() == 0) weights["w"].assign(found.begin(), found.end());
    groups.workers.barrier();
  });
  return weights;
}

TEST_CASE("equality: a wrongly weighted share fails the comparison") {
  const auto by_samples = [](int64_t, int64_t global) { return 1 / static_cast<float>(global); };
  const auto mean_of_means = [](int64_t own, int64_t) { return 1 / static_cast<float>(3 * own); };
  const Weights expected = train_weighted(1, by_samples);
  const double allowed =
      equality_tolerance *
      distance(train_weighted(1, [](int64_t, int64_t) { return 0.F; }), expected);
  CHECK(distance(train_weighted(3, by_samples), expected) < allowed);
  CHECK(distance(train_weighted(3, mean_of_means), expected) > allowed);  // shares of 5, 5 and 6
}

}  // namespace
}  // namespace disttrain::testing
