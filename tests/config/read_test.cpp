#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "tests/support/check.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

constexpr const char* minimal = R"({"model": "ncf", "dataset": "synthetic"})";

Settings read(std::string_view config, const std::vector<std::string>& overrides = {}) {
  return Settings::read(make_document(config, overrides), catalogues());
}

std::string fault_in(const std::string& member) {
  return refusal([&] { read(R"({"model": "ncf", "dataset": "synthetic", )" + member + "}"); });
}

TEST_CASE("config: a fault names the file and key with choices and a suggestion") {
  check_contains(fault_in(R"("strategy": {"type": "paralax"})"),
                 "job.json: strategy.type: \"paralax\" is not a known strategy. Did you mean "
                 "\"parallax\"?\n       Choices: auto, allreduce, sharded, ps");
  check_contains(fault_in(R"("epoch": 3)"), "epoch: unknown key. Did you mean \"epochs\"?");
  check_contains(fault_in(R"("optimizer": {"learning_rate": 1})"), "Did you mean \"lr\"?");
  check_contains(fault_in(R"("optimizer": {"type": "adam", "momentum": 0.9})"),
                 "optimizer.momentum: unknown key for adam");
  check_contains(fault_in(R"("cluster": {"transport": "glo"})"), "Did you mean \"gloo\"?");
  check_contains(fault_in(R"("epochs": "3")"), "epochs: expected a whole number from 1");
  check_contains(fault_in(R"("epochs": 2.5)"), "but got 2.5");
  check_contains(fault_in(R"("batch_size": 0)"), "batch_size: expected a whole number from 1");
  check_contains(fault_in(R"("optimizer": {"lr": 0})"), "optimizer.lr: expected a number above 0");
  check_contains(fault_in(R"("optimizer": {"type": "sgd", "nesterov": true})"),
                 "optimizer.nesterov");
  check_contains(fault_in(R"("cluster": 2)"), "cluster: expected a section");
  check_contains(fault_in(R"("seed": 1, "seed": 2)"), "\"seed\" is given twice");
  check_contains(fault_in("\n\"seed\": ,"), "line 2");
  check_contains(fault_in("\"seed\": " + std::string(100'000, '[')), "nested more than");
  check_contains(refusal([] { read(R"({"model": "ncf"})"); }), "dataset: this is required");
  check_contains(refusal([] { read(minimal, {"dataset=ratings"}); }),
                 "dataset.path: this is required");
  check_contains(refusal([] { read(minimal, {"model.layers=[3]"}); }),
                 "--set model.layers: the first");
}

TEST_CASE("config: --set reaches any key") {
  Settings settings =
      read(minimal, {"model.factors=3", "model.layers=[4,2]", "model.layers.1=5", "strategy=ps",
                     "strategy.servers=2", "output=2027", "seed=1e3"});
  const Json resolved = write_options(settings);
  CHECK(resolved["model"]["factors"] == 3);
  CHECK(resolved["model"]["layers"] == Json{4, 5});
  CHECK(resolved["strategy"]["servers"] == 2);
  CHECK(settings.output == fs::current_path() / "2027");
  CHECK(settings.seed == 1000);
  check_contains(refusal([] { read(minimal, {"epochs"}); }), "expected key.path=value");
  check_contains(refusal([] { read(minimal, {"seed=1", "seed.x=1"}); }), "no \"x\" to set");
}

TEST_CASE("config: paths in a file start from it and those in --set from the current folder") {
  const TempFolder folder;
  Document document(folder.write(
      "a/job.json",
      "\xEF\xBB\xBF// a comment\r\n" +
          std::string(
              R"({"model": "mlp", "dataset": {"type": "idx", "path": "../d/"}, "output": "o"})")));
  document.set("output=elsewhere");
  Settings settings = Settings::read(document, catalogues());
  CHECK(write_options(settings)["dataset"]["path"] == (folder / "d").string());
  CHECK(settings.output == fs::current_path() / "elsewhere");
}

TEST_CASE("config: a model's recipe applies until an optimizer is named") {
  const char* config = R"({"model": "gcn", "dataset": "synthetic"})";
  CHECK(read(config).epochs == 200);
  CHECK(read(config, {"optimizer.lr=0.5"}).optimizer->weight_decay == 2e-4);
  CHECK(read(config, {"optimizer=adam"}).optimizer->weight_decay == 0);
}

TEST_CASE("config: the resolved config reads back to itself") {
  Settings first = read(minimal, {"strategy=Parallax", "optimizer=rmsprop"});
  CHECK(first.strategy.type == "parallax");
  Settings second = read(write_options(first).dump());
  CHECK(write_options(first) == write_options(second));
}

}  // namespace
}  // namespace disttrain::testing
