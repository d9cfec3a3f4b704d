#include "train/progress.h"

#include <nlohmann/json.hpp>

namespace disttrain {

Json Progress::to_json() const {
  return {{"step", step},
          {"epoch", epoch},
          {"position", position},
          {"epoch_loss", tally.loss},
          {"epoch_correct", tally.correct},
          {"epoch_count", tally.count},
          {"samples", samples},
          {"seconds", seconds},
          {"seconds_saving", seconds_saving},
          {"staleness_most", staleness.most},
          {"staleness_sum", staleness.sum},
          {"staleness_count", staleness.count}};
}

Progress Progress::of(const Checkpoint& checkpoint) {
  const Json& fields = checkpoint.state().at("progress");
  return {.step = fields.at("step"),
          .epoch = fields.at("epoch"),
          .position = fields.at("position"),
          .tally = {fields.at("epoch_loss"), fields.at("epoch_correct"), fields.at("epoch_count")},
          .samples = fields.at("samples"),
          .seconds = fields.at("seconds"),
          .seconds_saving = fields.at("seconds_saving"),
          .staleness = {fields.at("staleness_most"), fields.at("staleness_sum"),
                        fields.at("staleness_count")}};
}

}  // namespace disttrain
