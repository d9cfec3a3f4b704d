#include "train/compatibility.h"

#include <nlohmann/json.hpp>

#include "config/describe.h"

namespace disttrain {
namespace {

// Options that a checkpoint does not know were added since, and are not compared.
void expect_same(const std::string& key, const Json& saved, const Json& given) {
  const auto found =
      first_difference(key, saved, given, {"model.weights", "dataset.rank_all_items"});
  if (found)
    throw InputError("the checkpoint does not match: {} was {}, and is now {}", found->key,
                     found->first, found->second);
}

}  // namespace

std::optional<Difference> first_difference(const std::string& key, const Json& first,
                                           const Json& second, const Words& ignored) {
  const bool is_path =
      key == "dataset.path" || (first.is_string() && first.get<std::string>().starts_with('/'));
  if (is_path || first == second || std::ranges::count(ignored, key) > 0) return std::nullopt;
  if (!first.is_object() || !second.is_object())
    return Difference{key, first.dump(), second.dump()};
  for (const auto& [name, value] : first.items()) {
    if (auto found = first_difference(key.empty() ? name : fmt::format("{}.{}", key, name), value,
                                      second.value(name, Json()), ignored))
      return found;
  }
  return std::nullopt;
}

// Momentum may change, but not come or go: it has state of its own.
bool has_same_state(const Settings& settings, const Checkpoint& checkpoint) {
  const Json& saved = checkpoint.state().at("config").at("optimizer");
  return saved.at("type") == settings.optimizer.type &&
         (saved.value("momentum", 0.0) > 0) == (settings.optimizer->momentum > 0);
}

void check_resumable(const Job& job, const Checkpoint& checkpoint) {
  const Settings& settings = job.settings;
  const Json given = write_options(settings);
  const Json& saved = checkpoint.state().at("config");
  for (const char* key : {"model", "dataset", "seed"})
    expect_same(key, saved.at(key), given.at(key));
  if (!has_same_state(settings, checkpoint)) {
    for (const std::string key : {"type", "momentum"}) {
      expect_same("optimizer." + key, saved.at("optimizer").at(key), given.at("optimizer").at(key));
    }
  }
  if (checkpoint.state().at("data_xxh3") != job.data.checksum) {
    throw InputError(
        "the checkpoint does not match: the data is not what this run was trained on. To go on "
        "with new data, start a run with warm_start");
  }
}

}  // namespace disttrain
