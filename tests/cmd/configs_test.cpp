#include "tests/support/pictures.h"
#include "tests/support/process.h"
#include "tests/support/tables.h"

namespace disttrain::testing {
namespace {

fs::path config(const std::string& name) { return fs::path(DISTTRAIN_SOURCE) / "configs" / name; }

// Small stand-ins for the published data, in its own formats.
struct StandIns : Project {
  StandIns() : Project("") {
    std::string clicks;
    std::string census;
    std::string cifar;
    for (int i = 0; i < 60; ++i) {
      clicks += std::to_string(i % 2);
      for (int column = 0; column < 39; ++column)
        clicks += fmt::format("\t{}{}", column < 13 ? "" : "c", i * column % 5);
      clicks += "\n";
      census += fmt::format(
          "{0}, w{1}, 1, e{1}, {1}, m{1}, o{1}, r{1}, r{1}, s{1}, {0}, {0}, {0}, n{1}, {2}\n", i,
          i % 3, i % 2 == 0 ? "<=50K" : ">50K");
      cifar += std::string(3073, static_cast<char>(i % 10));
      write(fmt::format("imdb/train/{}/{}.txt", i % 2, i), fmt::format("a film w{}", i % 4));
      write(fmt::format("images/{}/{}.png", i % 2, i), as_png(gradient({16, 16}, i)));
    }
    write("criteo/train.txt", clicks);
    write("adult/adult.data", census);
    write("cifar/data_batch_1.bin", cifar);
    write("ratings/ratings.csv", rows_of("userId,movieId,rating,timestamp", 200, [](int i) {
            return fmt::format("{},{},4.5,{}", i % 9, i, i);
          }));
    write("cora/g.content", "a\t1\t0\tx\nb\t0\t1\ty\nc\t1\t1\tx\n");
    write("cora/g.cites", "a\tb\n");
    write(
        "pretrain.json",
        R"({"model": "resnet18", "dataset": {"type": "synthetic", "kind": "images", "image_size": 32, "samples": 4, "test_samples": 1}, "max_steps": 1})");
    REQUIRE(call({"train", "pretrain.json", "--set", "output=pretrained"}).status == 0);
  }
};

Words shrinking(const std::string& name, const Json& given) {
  const std::string type =
      given["dataset"].is_string() ? given["dataset"] : given["dataset"]["type"];
  if (type == "synthetic") {
    Words smaller{"dataset.samples=64", "dataset.test_samples=2"};
    if (name.starts_with("imagenet/") || name == "benchmark/resnet50.json")
      smaller.insert(smaller.end(), {"dataset.image_size=75", "batch_size=2"});
    return smaller;
  }
  if (type == "fashion-mnist") return {"dataset.type=cifar", "dataset.path=cifar"};
  if (type == "images")
    return {"dataset.path=images", "model.weights=pretrained/model.safetensors", "batch_size=4"};
  const std::map<std::string, std::string> folders{
      {"criteo", "criteo"},   {"adult", "adult"},    {"imdb", "imdb"}, {"cifar-10", "cifar"},
      {"ratings", "ratings"}, {"ml-25m", "ratings"}, {"graph", "cora"}};
  return type == "table" ? Words{} : Words{"dataset.path=" + folders.at(type)};
}

TEST_CASE("configs: every shipped one has a comment and runs") {
  const StandIns project;
  int count = 0;
  for (const auto& entry : fs::recursive_directory_iterator(config(""))) {
    if (entry.path().extension() != ".json") continue;
    const std::string name = entry.path().lexically_relative(config(""));
    CAPTURE(name);
    CHECK(read_file(entry.path()).starts_with("// "));
    CHECK(refusal([&] { Settings::read(Document(entry.path()), catalogues()); }).empty());
    Words words{"train", entry.path(), "--set", "output=run", "--set", "max_steps=2"};
    for (const std::string& change : shrinking(name, read_json(entry.path())))
      words.insert(words.end(), {"--set", change});
    const Outcome outcome = project.call(words);
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    fs::remove_all(project / "run");
    ++count;
  }
  CHECK(count >= 30);
}

TEST_CASE("configs: linear regression recovers its line and the mixed table is learned") {
  const Project project("");
  for (const char* name : {"linear_regression", "mixed_table"}) {
    REQUIRE(project
                .call({"train", config(name + std::string(".json")), "--set",
                       std::string("output=") + name})
                .status == 0);
  }
  const Weights line = read_weights(project / "linear_regression/model.safetensors");
  CHECK(std::abs(line.at("linear.weight")[0] - 3) < 0.02);
  CHECK(std::abs(line.at("linear.bias")[0] - 2) < 0.02);
  CHECK(project.score("mixed_table", "validation", "auc") > 0.9);
}

TEST_CASE("configs: Wide & Deep and sentiment reach their reference scores") {
  for (const auto& [name, folder, accuracy] : {std::tuple{"wide_deep_adult.json", "adult", 0.858},
                                               {"sentiment_imdb.json", "aclImdb", 0.88}}) {
    const fs::path data = real_data(folder);
    if (data.empty()) return;
    const Project project(read_file(config(name)));
    project.train("run", {"dataset.path=" + data.string()});
    CHECK(project.score("run", "test", "accuracy") > accuracy - 0.01);
    CHECK(project.score("run", "test", "auc") > 0.901);
  }
}

// Trains from what `init` prints, and returns the model's and the dataset's types.
std::string init_and_train(const Project& project, Words arguments, const Words& overrides = {}) {
  arguments.insert(arguments.begin(), "init");
  const Outcome outcome = project.call(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  project.write("config.json", outcome.out);
  fs::remove_all(project / "run");
  project.train("run", overrides);
  const Json printed = Json::parse(outcome.out);
  return printed["model"].get<std::string>() + " " + printed["dataset"]["type"].get<std::string>();
}

TEST_CASE("init: it knows each kind of data and its config trains") {
  const StandIns project;
  project.write("bare.csv", rows_of("1,2,0", 30, [](int i) {
                  return fmt::format("{},{},{}", i, i % 3, i % 2);
                }));
  project.write("reviews.csv", rows_of("Review,stars", 30, [](int i) {
                  return fmt::format("so w{},{}", i % 3, i % 3);
                }));
  project.write("log.tsv", rows_of("Customer ID\tSKU", 30,
                                   [](int i) { return fmt::format("c{}\tp{}", i % 3, i); }));
  project.write("net/nodes.csv", "id,x,kind\na,1,p\nb,2,q\nc,5,p\n");
  project.write("net/edges.csv", "src,dst\na,b\n");
  for (const auto& [data, expected] : {std::pair{"bare.csv", "mlp table"},
                                       {"reviews.csv", "sentiment text"},
                                       {"log.tsv", "ncf ratings"},
                                       {"net", "gcn graph"},
                                       {"criteo", "deepfm criteo"},
                                       {"adult", "mlp adult"},
                                       {"imdb", "sentiment text"},
                                       {"images", "cifar_cnn images"},
                                       {"cifar", "resnet20 cifar"}}) {
    CHECK(init_and_train(project, {data}, {"max_steps=1"}) == expected);
  }
  CHECK(project.call({"init", "nothing"}).status == 2);
  check_contains(project.call({"init", "reviews.csv", "--label", "star"}).err,
                 "Did you mean \"stars\"?");
}

TEST_CASE("init: published tables train well with at most the label named") {
  const Project project("");
  for (const auto& [name, label, split, metric, least] :
       {std::tuple{"adult", "", "test", "auc", 0.905},
        {"titanic", "Survived", "validation", "auc", 0.8},
        {"wine-quality", "quality", "validation", "accuracy", 0.53},
        {"criteo", "", "validation", "auc", 0.7},
        {"criteo/train.tiny.csv", "", "validation", "auc", 0.6},
        {"criteo/criteo_sample.txt", "", "train", "accuracy", 0.7}}) {
    const fs::path data = real_data(name);
    if (data.empty()) return;
    init_and_train(project, *label == '\0' ? Words{data} : Words{data, "--label", label});
    CHECK_MESSAGE(project.score("run", split, metric) >= least, name);
  }
}

}  // namespace
}  // namespace disttrain::testing
