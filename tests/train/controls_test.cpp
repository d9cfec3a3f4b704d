#include <sstream>

#include "tests/support/comparison.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// It overfits within a few epochs of 4 steps.
constexpr const char* overfitting =
    R"({"model": {"type": "mlp", "hidden": [64]}, "cluster": {"workers": 2},
  "dataset": {"type": "synthetic", "kind": "table", "noise": 4, "classes": 3, "samples": 200, "test_samples": 50, "validation": 0.5},
  "optimizer": {"type": "adam", "lr": 0.003}, "batch_size": 30, "epochs": 50})";

std::vector<Json> events(const Project& project, const std::string& run, const std::string& split) {
  std::vector<Json> found;
  std::istringstream lines(read_file(project / run / "metrics.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    if (const Json event = Json::parse(line); event["split"] == split) found.push_back(event);
  }
  return found;
}

std::vector<int> steps_of(const std::vector<Json>& events) {
  std::vector<int> steps;
  for (const Json& event : events) steps.push_back(event["step"]);
  return steps;
}

TEST_CASE("early stopping: the model is the best one on any strategy and after a resume") {
  const Project project(overfitting);
  for (const std::string strategy : {"sharded", "ps"}) {
    const Words options{"strategy=" + strategy, "early_stopping=3", "checkpoint.keep=1"};
    const Weights model = project.train(strategy, options);
    const std::vector<Json> scores = events(project, strategy, "validation");
    const Json best =
        std::ranges::min(scores, {}, [](const Json& event) { return event["loss"].get<double>(); });
    const Json summary = project.summary(strategy);
    CHECK(summary["status"] == "completed");
    CHECK(summary["model_step"] == best["step"]);
    CHECK(summary["steps"] == best["step"].get<int>() + 3 * 4);
    CHECK(summary["metrics"]["validation"]["loss"] == best["loss"]);

    const std::string until = strategy + "-until";
    CHECK((project.train(until, {options[0], "max_steps=" + best["step"].dump()}) == model));
    CHECK(project.summary(until)["metrics"]["test"] == summary["metrics"]["test"]);
    project.call({"eval", strategy, "--json", "eval.json"});
    CHECK(read_json(project / "eval.json")["step"] == best["step"]);

    const std::string parts = strategy + "-parts";
    project.train(parts, {options[0], options[1], options[2],
                          fmt::format("max_steps={}", best["step"].get<int>() + 6)});
    CHECK((project.resume(parts, {"max_steps=null"}) == model));
    CHECK(read_file(project / parts / "metrics.jsonl") ==
          read_file(project / strategy / "metrics.jsonl"));
  }
  project.train("stale", {"strategy=ps", "strategy.staleness=1", "early_stopping=2"});
  CHECK(project.summary("stale")["model_step"] < project.summary("stale")["steps"]);
  check_contains(
      project.call(Project::train_words("none", {"early_stopping=3", "dataset.validation=0"})).err,
      "early_stopping: this needs a validation part");
}

TEST_CASE("limits: epochs and validations are as long and as frequent as asked") {
  const Project project(overfitting);
  project.train("steps", {"epochs=2", "validate.every_steps=3"});
  CHECK(steps_of(events(project, "steps", "validation")) == std::vector{3, 6, 8});
  project.train("epochs", {"epochs=5", "validate.every_epochs=2", "drop_last=true"});
  CHECK(steps_of(events(project, "epochs", "validation")) == std::vector{6, 12, 15});
  CHECK(project.summary("epochs")["samples"] == 15 * 30);

  // Epochs of 5 steps go through the same batches as epochs of all 3 full ones.
  const Weights stream = project.train("stream", {"epochs=3", "steps_per_epoch=5"});
  CHECK(steps_of(events(project, "stream", "train")) == std::vector{5, 10, 15});
  CHECK((stream == read_weights(project / "epochs/model.safetensors")));

  project.train("timed", {"epochs=1000000", "max_seconds=0.2"});
  CHECK(project.summary("timed")["status"] == "stopped");
  CHECK(project.summary("timed")["model_step"] == project.summary("timed")["steps"]);
}

TEST_CASE("clipping: a step has the stated norm wherever the parameters live") {
  const Project project(overfitting);
  const Words sgd{"optimizer=sgd", "optimizer.lr=1", "max_steps=1"};
  const Weights first = project.first_weights();
  CHECK(distance(project.train("clipped", {sgd[0], sgd[1], sgd[2], "clip_norm=0.25"}), first) ==
        doctest::Approx(0.25));
  CHECK((project.train("loose", {sgd[0], sgd[1], sgd[2], "clip_norm=1000"}) ==
         project.train("free", sgd)));

  Comparison comparison(overfitting, {"clip_norm=0.25", "optimizer.eps=1e-3", "max_steps=20"});
  comparison.check("sharded", 3, "shm");
  comparison.check(R"({"type": "partitioned_ps", "servers": 2, "local_proxy": true})", 2, "gloo");
  comparison.check(R"({"type": "parallax", "servers": 2, "overrides": {"head.*": "sharded"}})", 3,
                   "gloo");
  check_contains(project
                     .call(Project::train_words(
                         "stale", {"clip_norm=1", "strategy=ps", "strategy.staleness=1"}))
                     .err,
                 "no global norm");
}

TEST_CASE("loss: class and sample weights and smoothing set where a bias settles") {
  const Project project(
      R"({"model": "linear", "dataset": {"type": "table", "path": "t.csv", "numeric": "x", "ignore": "w", "validation": 0},
    "optimizer": {"type": "sgd", "lr": 1}, "epochs": 150, "batch_size": 100, "cluster": {"workers": 2}})");
  project.write("t.csv",
                rows_of("x,w,label", 8, [](int i) { return i < 2 ? "0,9,yes" : "0,1,no"; }));
  int runs = 0;
  const auto odds = [&](const Words& options) {
    return std::exp(project.train(std::to_string(++runs), options).at("linear.bias")[0]);
  };
  CHECK(odds({}) == doctest::Approx(1.0 / 3));
  CHECK(odds({"loss.class_weights.yes=6"}) == doctest::Approx(2));
  CHECK(odds({"loss.balance_classes=true"}) == doctest::Approx(1));
  CHECK(odds({"dataset.ignore=[]", "dataset.weight=w"}) == doctest::Approx(3));
  CHECK(odds({"loss.label_smoothing=0.5"}) == doctest::Approx(0.6));
  check_contains(project.call(Project::train_words("wrong", {"loss.class_weights.yse=2"})).err,
                 "\"yse\" is not a class");
}

TEST_CASE("regression: large labels train and are scored in their own units") {
  const Project project(
      R"({"model": "mlp", "dataset": {"type": "table", "path": "t.csv", "label": "price"}})");
  project.write("t.csv", rows_of("area,price", 1000, [](int i) {
                  return fmt::format("{},{}", i % 200,
                                     500'000 + 3000 * (i % 200) + (i % 7 < 3 ? 10'000 : -10'000));
                }));
  project.train("run");
  CHECK(project.score("run", "validation", "rmse") == doctest::Approx(10'000).epsilon(0.15));
}

TEST_CASE("ranking: all items are harder than a sample unless the sample is all of them") {
  const Project project(small_ncf);
  project.train("many", {"dataset.rank_all_items=true", "dataset.items=400", "dataset.samples=2000",
                         "dataset.users=100"});
  CHECK(project.score("many", "test", "all_hr@10") < project.score("many", "test", "hr@10"));
  project.write("t.csv", rows_of("user,item,time", 300, [](int i) {
                  return fmt::format("{},{},{}", i % 30, i * i % 47, i);
                }));
  project.train("few", {"dataset=ratings", "dataset.path=t.csv", "dataset.rank_all_items=true"});
  CHECK(project.score("few", "test", "all_ndcg@10") ==
        doctest::Approx(project.score("few", "test", "ndcg@10")));
}

}  // namespace
TEST_CASE("early stopping: the best model outlasts a failed resume and a stop is no verdict") {
  const Project project(overfitting);
  project.train("run", {"early_stopping=3", "optimizer.type=adamw"});
  const Json ended = project.summary("run");
  CHECK(project
            .call(Project::resume_words("run", {"early_stopping=null", "epochs=99",
                                                "optimizer.lr=1e6", "optimizer.weight_decay=1e6"}))
            .status == 1);
  project.call({"eval", "run", "--json", "eval.json"});
  CHECK(read_json(project / "eval.json")["step"] == ended["model_step"]);
  check_contains(project.call({"eval", "run", "--json", "run/summary.json"}).err, "would replace");

  project.train("cut", {"early_stopping=3", "optimizer.type=adamw",
                        fmt::format("max_steps={}", ended["steps"].get<int>() - 1)});
  CHECK(project.summary("cut")["status"] == "stopped");
}

TEST_CASE("early stopping: another monitored metric starts its own count") {
  const Project project(overfitting);
  project.train("run", {"early_stopping=99", "checkpoint.monitor=accuracy", "max_steps=8"});
  project.resume("run", {"checkpoint.monitor=loss", "max_steps=12"});
  const Json state = read_json(project / "run/checkpoints/step-12/manifest.json")["state"];
  CHECK(state["progress"]["best_value"] == events(project, "run", "validation")[1]["loss"]);
}

}  // namespace disttrain::testing
