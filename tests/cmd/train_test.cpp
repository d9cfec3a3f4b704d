#include "core/safetensors.h"
#include "tests/support/check.h"
#include "tests/support/jobs.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

fs::path source() { return DISTTRAIN_SOURCE; }

TEST_CASE("train: the quick start learns and fills a new folder under runs") {
  const Project project("");
  const Outcome outcome = project.call({"train", source() / "configs/quickstart.json"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  check_contains(outcome.err, "2 workers");
  check_contains(outcome.out, "hr@10");
  const fs::path run = fs::directory_iterator(project / "runs")->path();
  const Json summary = project.summary(run);
  CHECK(summary["status"] == "completed");
  CHECK(summary["samples_per_second"] > 0);
  CHECK(project.score(run, "test", "hr@10") > 0.8);
  CHECK(read_json(run / "config.json")["optimizer"]["lr"] == 0.002);
  CHECK(fs::exists(run / "checkpoints" / ("step-" + summary["steps"].dump()) / "manifest.json"));
  CHECK(SafetensorsFile(run / "model.safetensors").entry("user.weight", "F32").info.shape ==
        Shape{5000, 40});
  CHECK(SafetensorsFile(run / "preprocessing.safetensors").entry("item_ids", "I64").info.shape ==
        Shape{2000});
  check_contains(read_file(run / "metrics.jsonl"), R"("epoch":5,"split":"test")");
}

TEST_CASE("train: each model learns generated data from its own defaults") {
  const Project project(R"({"model": "mlp", "dataset": {"type": "synthetic", "samples": 4000}})");
  project.train("mlp");
  CHECK(project.score("mlp", "test", "accuracy") > 0.75);
  project.train("linear", {"model=linear", "dataset.kind=regression"});
  CHECK(project.score("linear", "test", "rmse") < 0.12);
  project.train("gcn", {"model=gcn", "dataset.kind=graph", "dataset.edges=20000"});
  CHECK(project.score("gcn", "test", "accuracy") > 0.8);
  project.train("resnet",
                {"model=resnet20", "dataset.kind=images", "dataset.image_size=8", "epochs=3"});
  CHECK(project.score("resnet", "test", "accuracy") > 0.8);
}

TEST_CASE("train: a wrong config or option ends with status 2 before anything is made") {
  const Project project(small_ncf);
  for (const char* change :
       {"epoch=1", "model=gcn", "model=resnet20", "precision=fp16", "dataset.validation=1"}) {
    const Outcome outcome = project.call(Project::train_words("run", {change}));
    CHECK(outcome.status == 2);
    check_contains(outcome.err, "error: config.json: --set ");
    CHECK_FALSE(fs::exists(project / "run"));
  }
  CHECK(project.call({"train", "absent.json"}).status == 2);
  CHECK(project.call({"train", "config.json", "--bogus"}).status == 2);
  CHECK(project.call({"train", "config.json", "--resume"}).status == 2);
  CHECK(project.call({"resume", "."}).status == 2);
}

TEST_CASE("train: an earlier run and the user's own files are never overwritten") {
  const Project project(small_ncf);
  Words requeued = Project::train_words("run", {"max_steps=2"});
  requeued.emplace_back("--resume");
  CHECK_FALSE(project.call(requeued).says("Resuming"));
  CHECK(project.call(requeued).says("Resuming from step 2"));
  const Outcome again = project.call(Project::train_words("run"));
  CHECK(again.status == 2);
  check_contains(again.err, "disttrain resume");
  CHECK(project.summary("run")["steps"] == 2);

  requeued.insert(requeued.end(), {"--set", "output=."});
  CHECK(project.call(requeued).status == 2);
  CHECK(read_file(project / "config.json") == small_ncf);
}

TEST_CASE("train: GCN reaches its reference score on Cora") {
  const fs::path data = real_data("cora-planetoid");
  if (data.empty()) return;
  const Project project(read_file(source() / "configs/gcn_cora.json"));
  double sum = 0;
  for (const std::string seed : {"1", "2", "3", "4", "5"}) {
    project.train(seed, {"dataset.path=" + data.string(), "seed=" + seed});
    sum += project.score(seed, "test", "accuracy");
  }
  CHECK(sum / 5 >= 0.805);
}

TEST_CASE("train: published ratings and graphs train as they are") {
  const Project project(R"({"model": "ncf", "dataset": {"type": "ratings"}, "epochs": 2})");
  for (const auto& [name, least] :
       {std::pair{"ml-100k", 0.35}, {"ml-1m-head", 0.3}, {"ml-1m-ncf", 0.55}}) {
    const fs::path data = real_data(name);
    if (data.empty()) return;
    project.train(name, {"dataset.path=" + data.string()});
    CHECK(project.score(name, "test", "hr@10") > least);
  }
  const fs::path cora = real_data("cora");
  if (cora.empty()) return;
  project.train("cora",
                {"model=gcn", "dataset=graph", "dataset.path=" + cora.string(), "epochs=200"});
  CHECK(project.score("cora", "validation", "accuracy") > 0.8);
}

TEST_CASE("list: the reference page is what the options declare") {
  CHECK((Project("").call({"list", "--options"}).out == read_file(source() / "docs/options.md")));
}

}  // namespace
}  // namespace disttrain::testing
