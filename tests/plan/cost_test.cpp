

#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

constexpr const char* recommender =
    R"({"model": "ncf", "max_steps": 20, "batch_size": 512, "cluster": {"workers": 3},
  "dataset": {"type": "synthetic", "kind": "ratings", "users": 300, "items": 5000, "samples": 9000}})";

Json plan_of(const Project& project, const Words& overrides, const Words& more = {}) {
  Words words = Project::train_words("unused", overrides);
  words[0] = "plan";
  words.insert(words.end(), {"--json", "plan.json"});
  words.insert(words.end(), more.begin(), more.end());
  const Outcome outcome = project.call(words);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return read_json(project / "plan.json");
}

void check_bytes(const char* config, const std::vector<Words>& variants) {
  const Project project(config);
  for (size_t index = 0; index < variants.size(); ++index) {
    CAPTURE(index);
    const std::string run = std::to_string(index);
    project.train(run, variants[index]);
    const Json plan = read_json(project / run / "plan.json");
    const double counted = project.summary(run)["per_step"]["bytes"];
    CHECK(std::abs(plan["bytes_per_step"].get<double>() / counted - 1) < 0.05);
    if (index == 0) CHECK(plan == plan_of(project, variants[index]));
  }
}

TEST_CASE("cost: counted bytes match the plan for tables") {
  const std::string gloo = "cluster.transport=gloo";
  check_bytes(recommender, {{gloo},
                            {"strategy=allreduce", gloo},
                            {"strategy=sharded", gloo},
                            {"strategy=sharded"},
                            {"strategy=ps"},
                            {"strategy=parallax", "strategy.servers=2", gloo},
                            {"strategy=ps", "strategy.local_proxy=true", gloo},
                            {"strategy=ps", "strategy.staleness=1"},
                            {"strategy=ps", "strategy.asynchronous=true"}});
}

TEST_CASE("cost: counted bytes match the plan for dense models and graphs") {
  const std::string gloo = "cluster.transport=gloo";
  check_bytes(
      R"({"model": "resnet20", "max_steps": 2, "batch_size": 6, "cluster": {"workers": 3}, "strategy": "allreduce",
      "dataset": {"type": "synthetic", "kind": "images", "image_size": 4, "samples": 12, "test_samples": 1}})",
      {{gloo},
       {},
       {"strategy=sharded"},
       {"strategy=ps_load_balancing", "strategy.servers=2"},
       {"strategy.compression=fp16"},
       {"strategy.compression=powersgd"},
       {"strategy=ps", "strategy.compression=bf16"}});
  check_bytes(R"({"model": "gcn", "max_steps": 2, "cluster": {"workers": 3},
      "dataset": {"type": "synthetic", "kind": "graph", "samples": 900, "edges": 2000}})",
              {{gloo}});
}

TEST_CASE("cost: a plan that cannot fit is refused before training with the figures") {
  const Project project(recommender);
  const Outcome outcome =
      project.call(Project::train_words("run", {"model.factors=1000000", "dataset.items=5000000"}));
  CHECK(outcome.status == 2);
  check_contains(outcome.err, "this plan needs 60.0 TB on a host");
  CHECK_FALSE(fs::exists(project / "run"));
}

TEST_CASE("cost: a described cluster of 4096 workers is planned without the model in memory") {
  const Project project(recommender);
  project.write("cluster.json", R"({"hosts": 256, "cores_per_host": 16, "memory_gb": 64,
                                    "network": {"bandwidth_gbit": 1, "latency_us": 100}})");
  const Words large{"model.factors=100000", "dataset.items=1000000", "cluster.workers=4096",
                    "batch_size=8192"};
  const Json plan = plan_of(project, large, {"--cluster", "cluster.json"});
  CHECK(plan["parameters"][1]["bytes"] > 4e11);
  CHECK(plan["parameters"][1]["placement"] == "sharded");
  CHECK(plan["host_memory"] < 64e9);
  project.write("cluster.json",
                R"({"hosts": 256, "cores_per_host": 16, "network": {"bandwidth_gbit": 100}})");
  CHECK(plan_of(project, large, {"--cluster", "cluster.json"})["communication_seconds"] <
        plan["communication_seconds"].get<double>() / 10);
}

TEST_CASE(
    "cost: auto shards what is large and leaves cores to threads when traffic would dominate") {
  const Project project(R"({"model": {"type": "mlp", "hidden": [2048, 2048]}, "batch_size": 16,
                            "dataset": {"type": "synthetic", "samples": 100}})");
  project.write("slow.json", R"({"cores_per_host": 4, "local": {"bandwidth_gbit": 1}})");
  const Json alone = plan_of(project, {}, {"--cluster", "slow.json"});
  CHECK(alone["workers"] == 1);
  CHECK(alone["threads"] == 4);
  const Json given = plan_of(project, {"cluster.workers=4"}, {"--cluster", "slow.json"});
  CHECK(given["parameters"][2]["placement"] == "sharded");
  CHECK(given["parameters"][5]["placement"] == "replicated");
}

// Peak memory is the only witness of what a rank held while it initialised, saved and exported.
TEST_CASE("cost: no rank ever holds more than its share of a table") {
#ifdef __SANITIZE_ADDRESS__
  MESSAGE("SKIPPED: the sanitizer's own memory would count");
  return;
#endif
  const Project project(
      R"({"model": {"type": "mlp", "embedding_dim": 200}, "optimizer": "sgd", "max_steps": 2,
    "dataset": {"type": "synthetic", "kind": "ratings", "users": 5, "items": 500000, "samples": 500},
    "cluster": {"workers": 2, "transport": "gloo"}})");
  const auto largest_rank = [&](const std::string& run, const Words& overrides) {
    const Outcome outcome = project.call(Project::train_words(run, overrides));
    REQUIRE(outcome.status == 0);
    fs::remove_all(project / run);
    return outcome.peak_memory;
  };
  constexpr double table = 4e8;
  const double base = largest_rank("small", {"model.embedding_dim=1"});
  CHECK(largest_rank("served", {"strategy=parallax", "strategy.servers=4"}) < base + 0.3 * table);
  CHECK(largest_rank("sharded", {"strategy=sharded"}) < base + 0.55 * table);
  CHECK(largest_rank("replicated", {"strategy=allreduce"}) > base + 0.8 * table);
}

}  // namespace
}  // namespace disttrain::testing
