// What a GPU does beyond the "equality" tests, which run each family of models on it.

#include <csignal>

#include "checkpoint/checkpoint.h"
#include "tests/support/comparison.h"
#include "tests/support/predictions.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// Its batches are short at the end of each epoch, and its tables have 40 rows.
constexpr const char* clicks = R"({
  "model": {"type": "deepfm", "embedding_dim": 4, "hidden": [8], "dropout": 0.1},
  "dataset": {"type": "synthetic", "kind": "table", "samples": 70, "test_samples": 20, "features": 3,
              "id_columns": 2, "categories": 40, "classes": 3, "validation": 0.2},
  "optimizer": {"type": "adam", "lr": 0.01, "eps": 1e-3}, "batch_size": 16, "max_steps": 20})";

constexpr const char* every_layer = R"({"model": {"type": "layers", "layers": [
    {"type": "conv", "name": "a", "channels": 8, "kernel": 1, "kernel_width": 3, "activation": "tanh"},
    {"type": "batch_norm", "name": "n", "activation": "relu"}, "dropout",
    {"type": "conv", "name": "b", "channels": 4, "groups": 2, "activation": "relu"},
    {"type": "max_pool", "name": "m", "input": ["a", "b", "image"], "kernel": 3, "stride": 2, "padding": 1},
    {"type": "avg_pool", "kernel": 3, "stride": 1, "padding": 1}, {"type": "avg_pool", "activation": "gelu"}, {"type": "flatten", "name": "f"},
    {"type": "global_avg_pool", "input": "m", "activation": "silu"},
    {"type": "linear", "name": "gate", "width": 1, "activation": "sigmoid"},
    {"type": "multiply", "input": ["gate", "f"]}, {"type": "linear", "width": 400, "activation": "tanh"},
    {"type": "pairs", "width": 4}, "linear"]},
  "dataset": {"type": "synthetic", "kind": "images", "image_size": 7, "samples": 20, "test_samples": 5,
              "validation": 0, "augment": {"flip": true, "pad": 2}},
  "optimizer": {"type": "sgd", "lr": 0.001, "momentum": 0.9}, "batch_size": 8, "max_steps": 7})";

Words with(Words overrides, const Words& more) {
  overrides.insert(overrides.end(), more.begin(), more.end());
  return overrides;
}

// How far `found` is from `expected`, as a share of how far that has moved.
double error_of(const Weights& found, const Weights& expected, const Weights& first) {
  return distance(found, expected) / distance(first, expected);
}

TEST_CASE("gpu: every optimizer equals the CPU's") {
  for (const char* optimizer :
       {R"({"type": "sgd", "lr": 0.05})",
        R"({"type": "sgd", "lr": 0.02, "momentum": 0.9, "nesterov": true})",
        R"({"type": "adamw", "lr": 0.01, "eps": 1e-3, "weight_decay": 0.1})",
        R"({"type": "adagrad", "lr": 0.01, "eps": 1e-3})",
        R"({"type": "rmsprop", "lr": 0.001, "eps": 1e-3})",
        R"({"type": "rmsprop", "lr": 0.001, "eps": 1e-3, "momentum": 0.5})"}) {
    CAPTURE(optimizer);
    Comparison(clicks, {fmt::format("optimizer={}", optimizer)})
        .check("sharded", 2, "shm", on_gpu());
  }
}

TEST_CASE("gpu: clipping and schedules and tuned parameters and loss options equal the CPU's") {
  Comparison comparison(
      clicks,
      {"clip_norm=0.3", "schedule=cosine", "accumulation_steps=3", "loss.label_smoothing=0.1",
       "loss.balance_classes=true", "validate.every_steps=3",
       R"(parameters={"*.bias": {"lr": 0.03, "weight_decay": 0.5}, "*0*": {"freeze": true}})"});
  comparison.check_gpus();
}

TEST_CASE("gpu: every kind of layer equals the CPU's whatever is frozen") {
  for (const char* frozen : {"gate", "n", "[ab]", "*.weight"}) {
    CAPTURE(frozen);
    Comparison(every_layer, {fmt::format(R"(parameters={{"{}": {{"freeze": true}}}})", frozen)})
        .check("allreduce", 2, "shm", on_gpu());
  }
}

TEST_CASE("gpu: rows that most of a batch looks up equal the CPU's") {
  Comparison(
      R"({"model": "sentiment", "batch_size": 50, "max_steps": 5, "optimizer": {"type": "sgd", "lr": 0.5},
    "dataset": {"type": "synthetic", "kind": "text", "samples": 120, "test_samples": 9, "length": 41, "categories": 30}})")
      .check_gpus();
}

TEST_CASE("gpu: mixed placements and small buckets equal the CPU") {
  Comparison comparison(small_ncf,
                        {"max_steps=20", R"(optimizer={"type": "adam", "lr": 0.01, "eps": 1e-3})"});
  comparison.check(
      R"({"type": "allreduce", "chunk_size": 2, "overrides": {"item.*": "sharded", "tower.0.*": "sharded"}})",
      3, "shm", on_gpu());
  comparison.check(R"({"type": "partitioned_ps", "servers": 2, "local_proxy": true})", 2, "gloo",
                   on_gpu());
}

TEST_CASE("gpu: the inexact modes follow the CPU") {
  const Project project(every_layer);
  const Weights first = project.first_weights();
  int runs = 0;
  for (const Words& mode :
       {Words{R"(strategy={"type": "allreduce", "compression": "powersgd"})", "cluster.workers=2"},
        {R"(strategy={"type": "allreduce", "local_batch_norm": true})", "cluster.workers=2"},
        {R"(strategy={"type": "ps", "asynchronous": true, "local_batch_norm": true})",
         "cluster.workers=1"}}) {
    CAPTURE(mode[0]);
    const Weights expected = project.train(std::to_string(++runs), mode);
    CHECK(error_of(project.train(std::to_string(++runs), with(mode, {on_gpu()})), expected, first) <
          1e-3);
  }
}

TEST_CASE("gpu: state that does not fit is sharded and then left on the host") {
  const Project project(small_ncf);
  const Words common{"max_steps=20", "cluster.workers=2", "model.factors=500",
                     R"(optimizer={"type": "adam", "lr": 0.01, "eps": 1e-3})"};
  const Weights first = project.first_weights(common);
  const Weights expected = project.train("cpu", common);
  double bytes = 0;  // of the tables, with Adam's state
  for (const Json& parameter : Json(read_json(project / "cpu/plan.json")["parameters"])) {
    if (parameter["shape"].back() > 500) bytes += 3 * parameter["bytes"].get<double>();
  }
  const double sharers = has_gpu() && gpu::find_gpus().count > 1 ? 1 : 2;
  for (const auto& [share, placement] :
       {std::pair{2.0, "replicated"}, {0.9, "sharded"}, {0.1, ""}}) {
    const std::string run = std::to_string(share);
    const std::string room = fmt::format("cluster.gpu_state_gb={}", share * sharers * bytes * 1e-9);
    CHECK(error_of(project.train(run, with(common, {on_gpu(), room})), expected, first) <
          equality_tolerance);
    const Json plan = read_json(project / run / "plan.json");
    CHECK(plan["resident"] == (share > 0.1));
    if (share > 0.1) CHECK(plan["parameters"][0]["placement"] == placement);
  }
}

TEST_CASE("gpu: a resumed run has the same bits and the same logs") {
  const Project project(clicks);
  const Words common{on_gpu(), "cluster.workers=2", "strategy=sharded", "validate.every_steps=4"};
  const Weights whole = project.train("whole", common);
  project.train("parts", with(common, {"max_steps=8"}));
  CHECK((project.resume("parts", {"max_steps=20"}) == whole));
  CHECK(project.summary("parts")["metrics"] == project.summary("whole")["metrics"]);
}

TEST_CASE("gpu: a checkpoint moves to the CPU and back") {
  for (const char* config : {clicks, every_layer}) {
    const Project project(config);
    const Weights expected = project.train("cpu", {"max_steps=7"});
    project.train("run", {"max_steps=2", on_gpu(), "cluster.workers=2", "strategy=sharded"});
    project.resume("run", {"max_steps=4", "device=cpu"});
    const Weights found = project.resume("run", {"max_steps=7", on_gpu(), "cluster.workers=1"});
    CHECK(error_of(found, expected, project.first_weights()) < equality_tolerance);
  }
}

TEST_CASE("gpu: early stopping ends with the best weights") {
  const Words overfits{"max_steps=null", "epochs=200", "early_stopping=2", "optimizer.lr=0.05"};
  Comparison(clicks, overfits).check("allreduce", 1, "shm", on_gpu());
}

TEST_CASE("gpu: a signal stops the queue at a checkpoint from which the run goes on exactly") {
  const Words common{on_gpu(), "cluster.workers=2", "epochs=1000000", "batch_size=2"};
  Running job(common);
  ::kill(-job.process.pid(), SIGINT);
  CHECK(job.process.wait().status == 128 + SIGINT);
  const std::string limit =
      fmt::format("max_steps={}", job.project.summary("run")["steps"].get<int>() + 5);
  CHECK((job.project.resume("run", {limit}) == job.project.train("whole", with(common, {limit}))));
}

TEST_CASE("gpu: divergence is named at its step and nothing of it is saved") {
  const Project project(clicks);
  const Words wild{R"(optimizer={"type": "sgd", "lr": 1e4})", "cluster.workers=2"};
  const Outcome expected = project.call(Project::train_words("cpu", wild));
  const Outcome found = project.call(Project::train_words("run", with(wild, {on_gpu()})));
  REQUIRE(expected.says("training diverged at step"));
  CHECK(found.status == 1);
  check_contains(found.err, expected.err.substr(expected.err.find("training diverged at step")));
  CHECK(project.summary("run")["steps"] == 0);
}

TEST_CASE("gpu: half precision trains close to fp32") {
  const Project project(every_layer);
  const Weights first = project.first_weights();
  const Weights exact = project.train("fp32", {on_gpu()});
  for (const auto& [precision, bound] : {std::pair{"bf16", 0.1}, {"fp16", 0.02}}) {
    CAPTURE(precision);
    const double error = error_of(
        project.train(precision,
                      {on_gpu(), fmt::format("precision={}", precision), "cluster.workers=2"}),
        exact, first);
    CHECK(error < bound);
    CHECK(error > equality_tolerance);
  }
}

int64_t saved_doublings(const Project& project, const std::string& run, int step) {
  return Checkpoint(project / run / fmt::format("checkpoints/step-{}", step))
      .state()["progress"]["loss_scale_doublings"];
}

// One row weighs thousands of times the others, so it overflows in the middle of a queue.
TEST_CASE("gpu: an fp16 step that overflows is taken again at a lower scale") {
  const Project project(R"({"model": {"type": "mlp", "hidden": [150, 150], "batch_norm": true},
    "dataset": {"type": "table", "path": "t.csv", "weight": "w", "validation": 0},
    "optimizer": {"type": "sgd", "lr": 1e-5}, "batch_size": 10, "max_steps": 20})");
  project.write("t.csv", rows_of("x,z,shop,w,label", 200, [](int n) {
                  return fmt::format("{},{},s{},{},{}", n * 7 % 11, n % 13, n % 6,
                                     n == 77 ? 3000 : 1, n * n % 5 % 2);
                }));
  const Weights first = project.first_weights();
  for (const char* strategy : {"allreduce", "ps"}) {
    CAPTURE(strategy);
    const auto run = [&](const char* name) { return fmt::format("{}-{}", strategy, name); };
    const Words common{on_gpu(), "precision=fp16", "cluster.workers=2",
                       fmt::format("strategy={}", strategy)};
    const Weights adapted = project.train(run("adapted"), common);
    project.train(run("parts"), with(common, {"max_steps=3"}));
    CHECK(saved_doublings(project, run("adapted"), 20) <
          saved_doublings(project, run("parts"), 3) - 3);
    CHECK(error_of(project.resume(run("parts"), {"max_steps=20"}), adapted, first) <=
          (has_gpu() ? 1e-2 : 0));

    // Powers of two change no bit but those of the smallest gradients.
    const Weights fixed = project.train(run("fixed"), with(common, {"loss.scale=8"}));
    CHECK(error_of(adapted, fixed, first) < 1e-2);
    CHECK(distance(adapted, fixed, /*statistics=*/true) < 1e-2);
    const Outcome outcome =
        project.call(Project::train_words(run("high"), with(common, {"loss.scale=65536"})));
    CHECK(outcome.status == 1);
    check_contains(outcome.err, "lower optimizer.lr or loss.scale");
  }
}

TEST_CASE("gpu: predict and eval use it when asked and need none otherwise") {
  const Project project(
      R"({"model": "deepfm", "epochs": 2, "dataset": {"type": "table", "path": "t.csv", "label": "y"}})");
  project.write("t.csv", rows_of("x,shop,y", 300, [](int n) {
                  return fmt::format("{},s{},{}", n * 7 % 11, n % 6, n * n % 5 % 2);
                }));
  project.train("run", {on_gpu(), "precision=fp16"});
  Json config = read_json(project / "run/config.json");
  config["device"] = "cuda";  // as if it had come from another machine
  write_json(project / "run/config.json", config);

  const std::vector<Words> expected = predictions(project, {"t.csv"});
  const std::vector<Words> found = predictions(project, {"t.csv", "--set", on_gpu()});
  REQUIRE(found.size() == 301);
  for (size_t line = 1; line < found.size(); ++line)
    CHECK(std::stod(found[line].back()) == doctest::Approx(std::stod(expected[line].back())));
  CHECK(evaluation(project, {"--set", on_gpu()})["loss"].get<double>() ==
        doctest::Approx(evaluation(project, {})["loss"].get<double>()));
}

TEST_CASE("gpu: auto is the CPU and a plan for GPUs needs a cluster that has some") {
  const Project project(clicks);
  project.train("run", {"device=auto"});
  CHECK(read_json(project / "run/config.json")["device"] == "cpu");
  const Words plan{"plan", "config.json", "--cluster", "hosts.json", "--set", "device=cuda"};
  project.write("hosts.json", R"({"gpus_per_host": 3, "gpu_memory_gb": 10})");
  check_contains(project.call(plan).out, "3 workers");
  project.write("hosts.json", R"({"hosts": 2})");
  check_refused(project, plan, "describes no GPUs");
}

TEST_CASE("gpu: a queue that runs on across epochs logs and saves as the CPU does") {
  const Project project(
      R"({"model": "gcn", "epochs": 450, "optimizer": {"type": "sgd", "lr": 0.01},
    "checkpoint": {"every_epochs": 7, "keep": 100},
    "dataset": {"type": "synthetic", "kind": "graph", "samples": 300, "test_samples": 9, "edges": 2000,
                "features": 4, "validation": 0}})");
  const Weights first = project.first_weights();
  CHECK(error_of(project.train("gpu", {on_gpu()}), project.train("cpu"), first) <
        equality_tolerance);
  const auto loss_at_21 = [&](const std::string& run) {
    project.call({"eval", run, "--checkpoint", "21", "--json", run + ".json"});
    return read_json(project / (run + ".json"))["loss"].get<double>();
  };
  CHECK(loss_at_21("gpu") == doctest::Approx(loss_at_21("cpu")));
  CHECK(std::ranges::count(read_file(project / "gpu/metrics.jsonl"), '\n') == 451);
}

TEST_CASE("gpu: asking for one that is not there is refused with the remedy") {
  const Project project(clicks);
  const auto hide = [] { ::setenv("CUDA_VISIBLE_DEVICES", "", 1); };
  const Outcome outcome =
      Process(Project::train_words("run", {"device=cuda"}), project.path(), hide).wait();
  CHECK(outcome.status == 2);
#ifdef DISTTRAIN_CUDA
  check_contains(outcome.err, "CUDA finds no GPU");
#else
  check_contains(outcome.err, "DISTTRAIN_PRESET=cuda");
#endif
  check_contains(outcome.err, "--set device=cpu");
  CHECK(!fs::exists(project / "run"));
  check_refused(project, Project::train_words("run", {"loss.scale=8"}), "only the precision fp16");
}

}  // namespace
}  // namespace disttrain::testing
