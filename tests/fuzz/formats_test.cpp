#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "checkpoint/checkpoint.h"
#include "config/read.h"
#include "store/holding.h"
#include "tests/fuzz/mutate.h"
#include "tests/support/files.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

fs::path source(const fs::path& name) { return DISTTRAIN_SOURCE / name; }

TEST_CASE("fuzz: safetensors") {
  const TempFolder folder;
  const Json header = Json::parse(R"({"__metadata__": {"format": "pt"},
    "a": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]},
    "b": {"dtype": "BF16", "shape": [4], "data_offsets": [24, 32]}})");
  const auto file_with = [](const std::string& text) {
    const uint64_t length = text.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text +
           std::string(32, 1);
  };
  CHECK(read_weights(folder.write("f", file_with(header.dump()))).size() == 2);
  CHECK(fuzz([&](Random random) {
          read_weights(folder.write("f", mutate_bytes(file_with(header.dump()), random)));
        }) > 0);
  CHECK(fuzz([&](Random random) {
          read_weights(folder.write("f", file_with(mutate_json(header, random).dump())));
        }) > 0);
}

// Its checksum is made right again, or no change would get past that.
TEST_CASE("fuzz: a checkpoint's manifest") {
  const TempFolder folder;
  fs::copy(source("tests/checkpoint/format-1/checkpoints/step-3"), folder.path());
  const Json files = read_json(folder / "manifest.json").at("files");
  Words names;
  for (const Json& file : files) {
    for (const auto& tensor : file.at("tensors").items()) names.push_back(tensor.key());
  }
  const auto open = [&](const Json& entries) {
    Json manifest{{"format", checkpoint_format}, {"state", {}}, {"files", entries}};
    manifest["xxh3"] = Checksum::of_text(manifest.dump());
    folder.write("manifest.json", manifest.dump());
    const Checkpoint checkpoint(folder.path());
    checkpoint.verify();
    checkpoint.export_tensors({names.front(), names.back()}, folder / "whole", {});
  };
  open(files);
  Json unchecked = files;
  unchecked[0].erase("xxh3");
  CHECK_THROWS_AS(open(unchecked), DamagedCheckpoint);
  CHECK(fuzz([&](Random random) { open(mutate_json(files, random)); }) > 0);
}

TEST_CASE("fuzz: requests and gradients that reach a server") {
  const Parameter table{"table", {9, 2}, Parameter::Kind::table};
  const Parameter dense{"dense", {3}};
  const std::array holdings{make_holding(table, {0, 1, 2}, Rule::adam),
                            make_holding(dense, {1}, Rule::adam)};
  const std::vector<int64_t> rows{3, 0};
  const std::vector<float> values{1, 2, 3, 4};
  Message sound;
  sound.add(rows).add(rows).add(values).add(std::span(values).first(3));
  std::string wire(sound.size(), 0);
  sound.write_to(reinterpret_cast<std::byte*>(wire.data()));
  const auto serve = [&](const std::string& bytes, size_t workers) {
    std::vector<int64_t> aligned(bytes.size() / sizeof(int64_t) + 1);
    std::ranges::copy(bytes, reinterpret_cast<char*>(aligned.data()));
    std::vector requests(workers,
                         MessageReader(std::as_bytes(std::span(aligned)).first(bytes.size())));
    for (MessageReader& request : requests) {
      Message reply;
      holdings[0]->answer(request, reply);
    }
    for (const auto& holding : holdings) {
      holding->reduce(requests, {});
      holding->apply({.rule = Rule::adam});
    }
  };
  serve(wire, 2);
  CHECK(fuzz([&](Random random) {
          serve(mutate_bytes(wire, random), 1 + random["workers"].below(2));
        }) > 0);
}

TEST_CASE("fuzz: configs") {
  for (const char* name : {"custom_network.json", "mixed_table.json", "fine_tune.json",
                           "imagenet/vgg16.json", "wide_deep_adult.json"}) {
    CAPTURE(name);
    const fs::path path = source("configs") / name;
    const std::string text = read_file(path);
    const Json config = read_json(path);
    CHECK(fuzz([&](Random random) {
            Settings::read(make_document(mutate_bytes(text, random)), catalogues());
          }) > 0);
    CHECK(fuzz([&](Random random) {
            Settings::read(make_document(mutate_json(config, random).dump()), catalogues());
          }) > 0);
  }
}

TEST_CASE("fuzz: a user's own layers") {
  const Json layers = Json::parse(R"([
    {"type": "conv", "name": "a", "channels": 6, "kernel": 3, "stride": 1, "padding": 1, "groups": 3},
    {"type": "batch_norm", "name": "b", "activation": "relu"}, {"type": "add", "input": ["a", "b"]},
    {"type": "max_pool", "kernel": 2, "stride": 2, "padding": 1}, "flatten",
    {"type": "pairs", "width": 6}, {"type": "dropout", "rate": 0.5}, {"type": "linear", "width": 4}, "linear"])");
  const auto build = [](const Json& given) {
    make_job(fmt::format(R"({{"model": {{"type": "layers", "layers": {}}},
      "dataset": {{"type": "synthetic", "kind": "images", "samples": 4, "test_samples": 1, "image_size": 6}}}})",
                         given.dump()));
  };
  build(layers);
  CHECK(fuzz([&](Random random) { build(mutate_json(layers, random)); }) > 0);
}

}  // namespace
}  // namespace disttrain::testing
