#include "train/progress.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace disttrain {

Patience Patience::after(int64_t step, double value, double min_delta) const {
  if (best_step == 0 && std::isfinite(value)) return {step, value, value, 0};
  Patience next = *this;
  ++next.waited;
  if (value < best) next = {step, value, last_gain, next.waited};
  if (value < last_gain - min_delta) next = {next.best_step, next.best, value, 0};
  return next;
}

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
          {"staleness_count", staleness.count},
          {"earlier_steps", earlier_steps},
          {"best_step", patience.best_step},
          {"best_value", patience.best},
          {"last_gain", patience.last_gain},
          {"waited", patience.waited},
          {"loss_scale_doublings", loss_scale.doublings},
          {"loss_scale_step", loss_scale.since_step}};
}

Progress Progress::of(const Checkpoint& checkpoint) {
  return from(checkpoint.state().at("progress"));
}

Progress Progress::from(const Json& fields) {
  return {.step = fields.at("step"),
          .epoch = fields.at("epoch"),
          .position = fields.at("position"),
          .tally = {fields.at("epoch_loss"), fields.at("epoch_correct"), fields.at("epoch_count")},
          .samples = fields.at("samples"),
          .seconds = fields.at("seconds"),
          .seconds_saving = fields.at("seconds_saving"),
          .staleness = {fields.at("staleness_most"), fields.at("staleness_sum"),
                        fields.at("staleness_count")},
          // The first checkpoints of format 1 lack these.
          .earlier_steps = fields.value("earlier_steps", int64_t{0}),
          .patience = {fields.value("best_step", int64_t{0}), fields.value("best_value", 0.0),
                       fields.value("last_gain", 0.0), fields.value("waited", int64_t{0})},
          .loss_scale = {fields.value("loss_scale_doublings", LossScale().doublings),
                         fields.value("loss_scale_step", int64_t{0})}};
}

}  // namespace disttrain
