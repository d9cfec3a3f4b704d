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
          {"seconds", seconds}};
}

Progress Progress::from_json(const Json& fields) {
  return {.step = fields.at("step"),
          .epoch = fields.at("epoch"),
          .position = fields.at("position"),
          .tally = {fields.at("epoch_loss"), fields.at("epoch_correct"), fields.at("epoch_count")},
          .samples = fields.at("samples"),
          .seconds = fields.at("seconds")};
}

}  // namespace disttrain
