#include <bit>

#include "core/safetensors.h"
#include "tests/support/check.h"
#include "tests/support/process.h"

namespace disttrain::testing {
namespace {

constexpr const char* small_mlp =
    R"({"model": {"type": "mlp", "hidden": [6], "batch_norm": true}, "cluster": {"workers": 2},
  "dataset": {"type": "synthetic", "features": 4, "classes": 3, "samples": 64, "test_samples": 8},
  "optimizer": {"type": "sgd", "lr": 0.1}, "max_steps": 1})";

// Every value is 0.5, in bfloat16.
void write_halves(const fs::path& path, const std::map<std::string, Shape>& tensors) {
  std::vector<TensorInfo> infos;
  for (const auto& [name, shape] : tensors) infos.push_back({name, "BF16", shape});
  fs::remove(path);
  SafetensorsWriter writer(path, infos);
  for (const TensorInfo& info : infos) {
    const std::vector<uint16_t> values(element_count(info.shape),
                                       std::bit_cast<uint32_t>(0.5F) >> 16);
    writer.append(std::as_bytes(std::span(values)));
  }
  writer.finish();
}

TEST_CASE("weights: a head of another size starts anew and any other mismatch is an error") {
  const Project project(small_mlp);
  const std::map<std::string, Shape> tensors{
      {"hidden.0.weight", {6, 4}},  {"norm.0.weight", {6}},      {"norm.0.bias", {6}},
      {"norm.0.running_mean", {6}}, {"norm.0.running_var", {6}}, {"norm.0.num_batches_tracked", {}},
      {"head.weight", {1000, 6}},   {"head.bias", {1000}}};
  write_halves(project / "w", tensors);
  const Outcome outcome = project.call(Project::train_words(
      "run", {"model.weights=w", "optimizer.lr=1e-30", "strategy=partitioned_ps"}));
  check_contains(
      outcome.err,
      "the head (head.weight, head.bias) starts anew: it has 3 outputs, and the file's 1,000");
  const Weights found = read_weights(project / "run/model.safetensors");
  CHECK(found.at("hidden.0.weight") == std::vector<float>(24, 0.5));
  CHECK(found.at("head.weight") == project.first_weights().at("head.weight"));

  const auto fault = [&](const std::string& name, const Shape& shape) {
    auto changed = tensors;
    changed[name] = shape;
    if (shape.empty()) changed.erase(name);
    write_halves(project / "w", changed);
    const Outcome refused = project.call(Project::train_words("wrong", {"model.weights=w"}));
    CHECK(refused.status == 2);
    return refused.err;
  };
  check_contains(fault("hidden.0.weight", {3, 4}),
                 "hidden.0.weight has the shape [3, 4], but the model's has [6, 4]");
  check_contains(fault("head.weight", {1000, 7}), "head.weight has the shape [1000, 7]");
  check_contains(fault("norm.0.bias", {}), "lacks norm.0.bias");
  check_contains(fault("hidden.1.weight", {6, 6}),
                 "has \"hidden.1.weight\", which this model has not");
}

TEST_CASE("parameters: patterns freeze or set a rate and a decay") {
  const Project project(small_mlp);
  const Weights first = project.first_weights();
  const Weights plain = project.train("plain");
  const auto moved = [&](const Weights& weights, const char* name) {
    return weights.at(name)[1] - first.at(name)[1];
  };
  for (const std::string strategy : {"allreduce", "ps"}) {
    const Weights tuned = project.train(
        strategy, {"strategy=" + strategy,
                   R"(parameters={"head.bias": {"lr": 0.3}, "head": {"weight_decay": 2}})"});
    CHECK(moved(tuned, "head.bias") == doctest::Approx(3 * moved(plain, "head.bias")));
    CHECK(moved(tuned, "head.weight") ==
          doctest::Approx(moved(plain, "head.weight") - 0.2 * first.at("head.weight")[1]));
    CHECK(moved(tuned, "hidden.0.weight") == doctest::Approx(moved(plain, "hidden.0.weight")));
  }
  const Weights decoupled = project.train(
      "adamw",
      {"optimizer=adamw", R"(parameters={"head.weight": {"lr": 1e-6, "weight_decay": 1e5}})"});
  CHECK(decoupled.at("head.weight")[1] == doctest::Approx(0.9 * first.at("head.weight")[1]));

  const Weights frozen = project.train(
      "frozen",
      {"optimizer=adam", "max_steps=3", R"(parameters={"head": {}, "*": {"freeze": true}})"});
  CHECK(frozen.at("hidden.0.weight") == first.at("hidden.0.weight"));
  CHECK(frozen.at("norm.0.running_var") == std::vector<float>(6, 1));
  CHECK(moved(frozen, "head.weight") != 0);
  CHECK(moved(project.resume("frozen", {"max_steps=4", "parameters={}"}), "hidden.0.weight") != 0);
  check_contains(project.call(Project::train_words("wrong", {R"(parameters={"haed": {}})"})).err,
                 "\"haed\" is the first match of no parameter");
}

}  // namespace
}  // namespace disttrain::testing
