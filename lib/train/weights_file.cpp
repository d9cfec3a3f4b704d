#include "train/weights_file.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/text.h"
#include "data/id_list.h"
#include "train/model_metadata.h"

namespace disttrain {
namespace {

// A layer that covers its whole input may be stored as a convolution.
bool is_same_layout(const Shape& stored, const Shape& ours) {
  return stored == ours || (ours.size() == 2 && stored.size() == 4 && stored[0] == ours[0] &&
                            element_count(stored) == element_count(ours));
}

}  // namespace

WeightsFile::WeightsFile(const Job& job) : file_(job.settings.model->weights) {
  match_ids(job);
  match_names(job);
  remarks_.push_back(
      {false, fmt::format("weights   {} from {}", counted(std::ssize(names_), "tensor"),
                          file_.file().path().string())});
}

void WeightsFile::match_ids(const Job& job) {
  const Metadata ours = describe_ids(job.graph.signature, *job.data.arrays);
  Json unstated = Json::object();
  for (const Input& input : job.graph.signature.inputs) {
    const auto own = ours.find(ids_key(input.name));
    const auto stored = file_.metadata().find(ids_key(input.name));
    if (stored == file_.metadata().end()) {
      if (input.is_id() && own != ours.end()) unstated[own->first] = own->second;
    } else if (own == ours.end() || own->second != stored->second) {
      throw OptionError(
          "model.weights",
          "{} was trained with other {} for {}. Use warm_start, which matches them by name",
          file_.file().path().string(), input.is_id() ? "ids" : "columns", input.name);
    }
  }
  if (unstated.empty()) return;
  throw OptionError("model.weights",
                    "{} does not say which ids its tables' rows stand for. If they are in this "
                    "data's sorted order, save it with the metadata {}",
                    file_.file().path().string(), to_text(unstated));
}

void WeightsFile::match_names(const Job& job) {
  const std::string path = file_.file().path().string();
  const Graph& graph = job.graph;
  Words extra;
  for (const auto& [stored, entry] : file_.entries()) {
    const std::string name = job.settings.model->own_name(stored);
    if (name.empty() || name.ends_with(".num_batches_tracked")) continue;
    names_[name] = stored;
    if (std::ranges::count(graph.parameters, name, &Parameter::name) == 0)
      extra.push_back(excerpt(stored));
  }
  Words absent;
  for (const Parameter& parameter : graph.parameters) {
    if (!names_.contains(parameter.name)) absent.push_back(parameter.name);
  }
  if (!absent.empty())
    throw OptionError("model.weights", "{} lacks {}", path, list_some(absent, 4));
  if (!extra.empty())
    throw OptionError("model.weights", "{} has {}, which this model has not", path,
                      list_some(extra, 4));

  const std::vector<int> head = graph.head();
  std::string difference;
  for (int index = 0; index < std::ssize(graph.parameters); ++index) {
    const Parameter& parameter = graph.parameters[index];
    const TensorInfo& stored = file_.entries().at(names_.at(parameter.name)).info;
    if (stored.dtype != "F32" && dtype_size(stored.dtype) != 2) {
      throw OptionError("model.weights", "{}: {} is {}, not F32, F16 or BF16", path, parameter.name,
                        stored.dtype);
    }
    if (is_same_layout(stored.shape, parameter.shape)) continue;
    Shape resized = stored.shape;
    if (!resized.empty()) resized[0] = parameter.shape[0];
    if (std::ranges::count(head, index) == 0 || !is_same_layout(resized, parameter.shape)) {
      throw OptionError("model.weights", "{}: {} has the shape {}, but the model's has {}", path,
                        parameter.name, stored.shape, parameter.shape);
    }
    difference = fmt::format("it has {}, and the file's {}", counted(parameter.shape[0], "output"),
                             with_commas(stored.shape[0]));
  }
  const auto classes = file_.metadata().find(ids_key(class_list));
  if (difference.empty() && classes != file_.metadata().end() &&
      classes->second != fingerprint_of_ids(*job.data.arrays, class_list)) {
    difference = "the file's classes are others";
  }
  if (!difference.empty()) renew_head(graph, difference);
}

void WeightsFile::renew_head(const Graph& graph, std::string_view reason) {
  Words renewed;
  for (const int index : graph.head()) {
    const Parameter& parameter = graph.parameters[index];
    if (parameter.frozen)
      throw OptionError("parameters", "{} is frozen, but must be trained anew: {}", parameter.name,
                        reason);
    names_.erase(renewed.emplace_back(parameter.name));
  }
  remarks_.push_back(
      {true, fmt::format("the head ({}) starts anew: {}", list_some(renewed), reason)});
}

void WeightsFile::read(const TensorRows& wanted) const {
  const auto name = names_.find(wanted.name);
  if (name != names_.end()) file_.read_rows(name->second, wanted.rows, wanted.width, wanted.memory);
}

}  // namespace disttrain
