#include "train/run_folder.h"

#include <nlohmann/json.hpp>

namespace disttrain {

std::optional<PinnedCheckpoint> RunFolder::open_model() const {
  const Json step =
      fs::exists(summary()) ? read_json(summary()).value("model_step", Json()) : Json();
  std::optional<PinnedCheckpoint> chosen = step.is_number() ? history().open(step) : std::nullopt;
  return chosen ? std::move(chosen) : history().newest();
}

}  // namespace disttrain
