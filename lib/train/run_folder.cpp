#include "train/run_folder.h"

#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "core/text.h"

namespace disttrain {

std::vector<fs::path> RunFolder::contents() const {
  return {config(),  metrics(),  evaluations(), plan(),     summary(), model(), preprocessing(),
          serving(), progress(), tensorboard(), timeline(), report(),  log(),   checkpoints()};
}

std::optional<int64_t> RunFolder::model_step() const {
  const Json fields = fs::exists(summary()) ? read_json(summary()) : Json::object();
  const Json step = fields.value("model_step", Json());
  const std::vector<int64_t> steps = history().steps();
  const bool has_gone_on = !steps.empty() && steps.back() > fields.value("steps", int64_t{0});
  return step.is_number() && !has_gone_on ? std::optional<int64_t>(step) : std::nullopt;
}

std::optional<PinnedCheckpoint> RunFolder::open_model() const {
  const std::optional<int64_t> step = model_step();
  std::optional<PinnedCheckpoint> chosen = step ? history().open(*step) : std::nullopt;
  return chosen ? std::move(chosen) : history().newest();
}

PinnedCheckpoint RunFolder::open_checkpoint(const std::string& which,
                                            std::string_view monitored) const {
  const std::vector<int64_t> steps = history().steps();
  if (steps.empty()) throw InputError("{} has no checkpoint yet", path.string());
  int64_t step = -1;
  if (which == "best") {
    const std::optional<RatedStep> best = history().best(monitored);
    if (!best)
      throw InputError("no checkpoint of {} has a validation score, so none is the best",
                       path.string());
    step = best->step;
  } else if (std::from_chars(which.data(), which.data() + which.size(), step).ptr !=
             which.data() + which.size()) {
    step = -1;
  }
  std::optional<PinnedCheckpoint> found = which.empty()     ? open_model()
                                          : which == "last" ? history().newest()
                                                            : history().open(step);
  if (found) return std::move(*found);
  throw InputError("--checkpoint: {} has no sound checkpoint {}. Choices: best, last, {}",
                   path.string(), excerpt(which), fmt::join(steps, ", "));
}

}  // namespace disttrain
