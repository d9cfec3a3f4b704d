#include "train/compatibility.h"

#include <nlohmann/json.hpp>

#include "config/describe.h"

namespace disttrain {
namespace {

// Options that a checkpoint does not know were added since, and are not compared.
void expect_same(const std::string& key, const Json& saved, const Json& given) {
  if (key == "dataset.path") return;  // data that moved is known by its content
  if (saved.is_object() && given.is_object()) {
    for (const auto& [name, value] : saved.items()) {
      expect_same(fmt::format("{}.{}", key, name), value, given.value(name, Json()));
    }
  } else if (saved != given) {
    throw InputError("the checkpoint does not match: {} was {}, and is now {}", key, saved.dump(),
                     given.dump());
  }
}

}  // namespace

void check_resumable(const Job& job, const Checkpoint& checkpoint) {
  Settings settings = job.settings;
  const Json given = write_options(settings);
  const Json& saved = checkpoint.state().at("config");
  for (const char* key : {"model", "dataset", "seed"})
    expect_same(key, saved.at(key), given.at(key));
  const Json& optimizer = saved.at("optimizer");
  expect_same("optimizer.type", optimizer.at("type"), settings.optimizer.type);
  // Momentum may change, but not come or go: it has state of its own.
  if ((optimizer.value("momentum", 0.0) > 0) != (settings.optimizer->momentum > 0)) {
    expect_same("optimizer.momentum", optimizer.at("momentum"), settings.optimizer->momentum);
  }
  if (checkpoint.state().at("data_xxh3") != job.data.checksum) {
    throw InputError(
        "the checkpoint does not match: the data in {} is not what this run was trained on",
        given.at("dataset").value("path", "the dataset"));
  }
}

}  // namespace disttrain
