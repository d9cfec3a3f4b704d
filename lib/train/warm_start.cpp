#include "train/warm_start.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "data/id_list.h"
#include "train/compatibility.h"
#include "train/progress.h"
#include "train/run_folder.h"

namespace disttrain {
namespace {

// The outputs of the earlier model, as far as its classes tell.
int64_t earlier_outputs(const Checkpoint& earlier, const Signature& now) {
  const Arrays fitted(earlier.folder() / RunFolder::preprocessing_name);
  if (!fitted.has(std::string(class_list) + "_ids")) return now.outputs;
  return Signature::of({}, read_ids(fitted, class_list).size()).outputs;
}

}  // namespace

WarmStart::WarmStart(const Job& job, Checkpoint earlier)
    : earlier_(std::move(earlier)), keeps_state_(has_same_state(job.settings, earlier_)) {
  const Graph& graph = job.graph;
  const Json& config = earlier_.state().at("config");
  if (config.at("model").at("type") != job.settings.model.type) {
    throw OptionError("warm_start", "that run's model is {}, not {}",
                      config["model"]["type"].get<std::string>(), job.settings.model.type);
  }
  const int64_t outputs = earlier_outputs(earlier_, graph.signature);
  was_binary_ = outputs == 1 && graph.signature.outputs > 1;
  for (int index = 0; index < std::ssize(graph.parameters); ++index)
    check_shape(graph, index, graph.signature.outputs - outputs);
  for (const auto& [name, placement] : earlier_.state().at("plan").items()) {
    if (std::ranges::count(graph.parameters, name, &Parameter::name) > 0) continue;
    throw OptionError("warm_start", "that run's model has {}, and this one has not", name);
  }

  const Progress progress = Progress::of(earlier_);
  if (keeps_state_) steps_ = progress.earlier_steps + progress.step;
  remarks_.push_back({false, fmt::format("warm      from {}", earlier_.folder().string())});
  if (!keeps_state_)
    remarks_.push_back(
        {true, "the earlier run had another optimizer, so this one's state starts at zero"});
}

void WarmStart::check_shape(const Graph& graph, int index, int64_t new_outputs) const {
  const Parameter& parameter = graph.parameters[index];
  const bool is_head = std::ranges::count(graph.head(), index) > 0;
  if (!earlier_.has(parameter.name)) {
    if (is_head && was_binary_) return;
    throw OptionError("warm_start", "that run's model has no {}", parameter.name);
  }
  const Shape& stored = earlier_.shape_of(parameter.name);
  Shape grown = stored;
  if (is_head) grown[0] += new_outputs;
  if (parameter.is_table() && stored.size() == 2) {
    grown[0] = std::max(stored[0], parameter.shape[0]);
    if (stored[1] != parameter.shape[1]) grown[1] += new_outputs;  // first-order weights come last
  }
  if (grown == parameter.shape) return;
  throw OptionError("warm_start",
                    "{} had the shape {}, and now has {}: the model's options must stay the same",
                    parameter.name, stored, parameter.shape);
}

void WarmStart::read(const Parameter& parameter, const TensorRows& wanted) const {
  const bool is_state = wanted.name != parameter.name;
  if (!earlier_.has(wanted.name) || (is_state && !keeps_state_)) return;
  TensorRows known = wanted;
  known.shape = earlier_.shape_of(wanted.name);
  parameter.is_table() ? read_table(known, wanted.width) : read_dense(known, wanted.shape);
}

void WarmStart::read_table(TensorRows known, int64_t width) const {
  known.width = known.shape[1];
  known.rows.count = known.rows.count_before(known.shape[0]);
  earlier_.read(known);
  for (int64_t row = 0; was_binary_ && known.width < width && row < known.rows.count; ++row) {
    float* logit = known.memory[row] + known.width - 1;
    logit[1] = std::exchange(logit[0], 0);
  }
}

void WarmStart::read_dense(TensorRows known, const Shape& shape) const {
  const int64_t size = element_count(known.shape);
  const int64_t offset = was_binary_ && known.shape != shape ? size : 0;
  const int64_t before = known.rows.count_before(offset);
  std::fill_n(known.memory.data, before, 0);
  known.memory.data += before;
  known.rows = {known.rows[before] - offset, 1, known.rows.count_before(offset + size) - before};
  earlier_.read(known);
}

}  // namespace disttrain
