#include "tests/support/comparison.h"
#include "tests/support/pictures.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

// Each family equals one worker, and resumes exactly, with its randomness on.
void check_family(const std::string& model, const std::string& dataset, int steps = 20,
                  const std::string& more = "seed=1") {
  CAPTURE(model);
  const std::string config =
      fmt::format(R"({{"model": {}, "dataset": {}, "epochs": 20, "batch_size": 7, "max_steps": {},
    "optimizer": {{"type": "sgd", "lr": 0.02, "momentum": 0.9}}}})",
                  model, dataset, steps);
  Comparison comparison(config.c_str(), {more});
  comparison.check("sharded", 3, "shm");
  comparison.check("parallax", 2, "gloo");
  comparison.check_gpus();
  if (steps > 1) comparison.check_resume(steps / 2, steps);
}

TEST_CASE("equality: click models on a table with every kind of column") {
  const TableFolder folder(rows_of("x,shop,tags,at,w,label", 40, [](int i) {
    return fmt::format("{},s{},{},2024-0{}-13,{},{}", i * 7 % 11, i % 6,
                       i % 5 == 0 ? "" : fmt::format("a{}|b{}", i % 2, i % 3), 1 + i % 4, i % 3,
                       i * i % 5 % 2);
  }));
  const std::string table = fmt::format(
      R"({{"type": "table", "path": "{}", "weight": "w", "crosses": [["x", "shop"]], "cross_size": 20,
    "shuffle_mb": 0.001, "transforms": {{"tags": {{"pooling": "sqrtn"}}}}}})",
      (folder / "t.csv").string());
  for (const char* type : {"wide_deep", "deepfm", "dcn", "deep_crossing"}) {
    check_family(fmt::format(R"({{"type": "{}", "hidden": [9, 5], "dropout": 0.1}})", type), table);
  }
}

TEST_CASE("equality: sentiment") {
  check_family(
      R"({"type": "sentiment", "dropout": 0.1})",
      R"({"type": "synthetic", "kind": "text", "samples": 30, "test_samples": 9, "length": 5, "categories": 40})",
      20, "accumulation_steps=2");
}

TEST_CASE("equality: sampled and whole graphs with embedded features") {
  const auto graph = [](const char* fanouts) {
    return fmt::format(
        R"({{"type": "synthetic", "kind": "graph", "samples": 60, "test_samples": 40, "edges": 400, "features": 5, "id_columns": 2, "categories": 30, "fanouts": {}}})",
        fanouts);
  };
  check_family(R"("gcn")", graph("[3, 2]"));
  check_family(R"("sage")", graph("[3, 2]"));
  check_family(R"("sage")", graph("[]"));
  check_family(
      R"({"type": "layers", "layers": [{"type": "linear", "name": "own", "width": 6}, {"type": "gcn", "name": "near", "width": 6},
    {"type": "add", "input": ["own", "near"], "activation": "tanh"}, "dropout", "sage"]})",
      graph("[3, 2]"));
}

TEST_CASE("equality: a GCN that samples every neighbour is the whole graph's") {
  const Project project(
      R"({"model": "gcn", "batch_size": 9, "max_steps": 20, "optimizer": {"type": "adam", "lr": 0.01, "eps": 1e-3},
    "dataset": {"type": "synthetic", "kind": "graph", "samples": 60, "test_samples": 40, "edges": 200, "features": 5}})");
  const Weights whole = project.train("whole", {"model.hidden=[7]"});
  const Weights sampled =
      project.train("sampled", {"model.hidden=[7]", "dataset.fanouts=[100, 100]"});
  CHECK(distance(sampled, whole) <
        equality_tolerance * distance(project.first_weights({"model.hidden=[7]"}), whole));
}

struct Photographs : TempFolder {
  Photographs() {
    for (int i = 0; i < 9; ++i)
      write(fmt::format("{}/{}.jpg", i % 3, i),
            as_jpeg(gradient({90 + 5 * i, 140 - 3 * i}, 25 * i)));
  }
  std::string dataset(int size) const {
    return fmt::format(
        R"({{"type": "images", "path": "{}", "image_size": {}, "augment": {{"flip": true, "resized_crop": true, "translate": 1}}}})",
        path().string(), size);
  }
};

TEST_CASE("equality: cifar_cnn on augmented files") {
  check_family(R"("cifar_cnn")", Photographs().dataset(10), 6);
}

// Deep networks are chaotic, so they are compared after one step, and resumed apart from that.
void check_deep(const std::string& type, int size, const std::string& more = "seed=1") {
  const Photographs folder;
  const std::string config =
      fmt::format(R"({{"model": "{}", "dataset": {}, "batch_size": 7, "max_steps": 1}})", type,
                  folder.dataset(size));
  Comparison(config.c_str(), {more}).check("sharded", 2, "shm");
  const Project project(config);
  project.train("parts", {more});
  CHECK(
      (project.resume("parts", {"max_steps=2"}) == project.train("whole", {more, "max_steps=2"})));
}

// The devices' convolutions round differently. Among millions of ReLUs that flips a few, each of
// which changes the gradient, though not the loss.
void check_deep_on_gpu(const std::string& type, int size) {
  const Photographs folder;
  const Project project(
      fmt::format(R"({{"model": "{}", "dataset": {}, "batch_size": 7, "max_steps": 1}})", type,
                  folder.dataset(size)));
  const Weights expected = project.train("cpu");
  const Weights found = project.train("gpu", {on_gpu()});
  CHECK(project.score("gpu", "train", "loss") ==
        doctest::Approx(project.score("cpu", "train", "loss")).epsilon(1e-4));
  CHECK(distance(found, expected) / distance(project.first_weights(), expected) < 0.05);
}

TEST_CASE("equality: resnet18 on a GPU") { check_deep_on_gpu("resnet18", 40); }
TEST_CASE("equality: resnet50 on a GPU") { check_deep_on_gpu("resnet50", 64); }
TEST_CASE("equality: densenet121 on a GPU") { check_deep_on_gpu("densenet121", 40); }
TEST_CASE("equality: inception_v3 on a GPU") { check_deep_on_gpu("inception_v3", 107); }
TEST_CASE("equality: vgg16 on a GPU") { check_deep_on_gpu("vgg16", 32); }

TEST_CASE("equality: resnet18") { check_deep("resnet18", 40); }
TEST_CASE("equality: resnet50") { check_deep("resnet50", 64); }
TEST_CASE("equality: densenet121") { check_deep("densenet121", 40); }
TEST_CASE("equality: inception_v3") { check_deep("inception_v3", 107); }
TEST_CASE("equality: vgg16") {
  check_deep("vgg16", 32, R"(parameters={"classifier.[03]": {"freeze": true}})");
}

}  // namespace
}  // namespace disttrain::testing
