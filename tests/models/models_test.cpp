#include "models/catalogue.h"
#include "tests/support/check.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

TEST_CASE("models: the vision networks have torchvision's parameter counts") {
  for (const auto& [name, count] : {std::pair{"resnet18", 11'689'512},
                                    {"resnet34", 21'797'672},
                                    {"resnet50", 25'557'032},
                                    {"resnet101", 44'549'160},
                                    {"resnet152", 60'192'808},
                                    {"vgg16", 138'357'544},
                                    {"densenet121", 7'978'856},
                                    {"inception_v3", 23'834'568}}) {
    Typed<Model> model;
    model.select(models(), name);
    const int64_t size = model->recipe().data.imagenet_size;
    Graph graph{Signature::of({{"image", {3, size, size}}}, 1000)};
    model->build(Scope(graph));
    CHECK_MESSAGE(graph.trained_size() == count, name);
    CHECK(graph.head().size() == 2);
  }
}

std::string layers_fault(const std::string& layers,
                         const std::string& data = R"("kind": "table")") {
  return refusal([&] {
    make_job(fmt::format(
        R"({{"model": {{"type": "layers", "layers": [{}]}}, "dataset": {{"type": "synthetic", "samples": 30, "test_samples": 9, {}}}}})",
        layers, data));
  });
}

TEST_CASE("models: a fault in a user's network names the layer and the shapes") {
  const std::string images = R"("kind": "images", "image_size": 8)";
  CHECK(layers_fault(R"({"type": "dense", "width": 4}, "relu", "dense")").empty());
  check_contains(
      layers_fault(
          R"({"type": "linear", "name": "a", "width": 4}, {"type": "add", "name": "skip", "input": ["a", "features"]})"),
      "layer skip (add): the shapes [4] and [32] differ");
  check_contains(layers_fault(R"({"type": "linear", "width": 4})"),
                 "layer 0: it gives the shape [4], but the task needs [10]");
  check_contains(layers_fault(R"("conv", "linear")", images),
                 "layer 1 (linear): needs a vector, such as flatten's [640], but its input has the "
                 "shape [10, 8, 8]");
  check_contains(layers_fault(R"({"type": "max_pool", "kernel": 9})", images),
                 "[3, 8, 8], which is too small for a window of 9");
  check_contains(layers_fault(R"({"type": "linear", "input": "c1"})"),
                 "column.c1 is an id: it needs an embedding");
  check_contains(layers_fault(R"({"type": "linear", "input": "featres"})"),
                 "Did you mean \"features\"?");
  check_contains(layers_fault(R"("linear", {"type": "linear", "input": "features"})"),
                 "layer 0: no later layer reads it");
  check_contains(layers_fault(R"({"type": "linear", "widht": 3})"),
                 "model.layers.0.widht: unknown key");
  check_contains(layers_fault(R"("gcn")", R"("kind": "graph", "fanouts": [2, 2])"),
                 "dataset.fanouts: there are 2");
}

TEST_CASE("models: initialisers are the user's to choose") {
  const Job job = make_job(
      R"({"dataset": {"type": "synthetic", "samples": 9, "features": 8}, "model": {"type": "layers", "layers": [
    {"type": "linear", "width": 5, "init": "he_normal"}, {"type": "linear", "init": "constant", "init_scale": -2, "bias": false}]}})");
  CHECK(job.graph.parameters[0].initializer.scale == 0.5);
  CHECK(job.graph.parameters[2].name == "1.weight");
  CHECK(job.graph.parameters[2].initializer.scale == -2);
}

}  // namespace
}  // namespace disttrain::testing
