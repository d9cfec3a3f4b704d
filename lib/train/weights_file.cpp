#include "train/weights_file.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "data/id_list.h"

namespace disttrain {
namespace {

std::string key_for(const std::string& name) { return name + "_ids"; }

// A layer that covers its whole input may be stored as a convolution.
bool is_same_layout(const Shape& stored, const Shape& ours) {
  return stored == ours || (ours.size() == 2 && stored.size() == 4 && stored[0] == ours[0] &&
                            element_count(stored) == element_count(ours));
}

}  // namespace

Metadata describe_ids(const Signature& signature, const Arrays& fitted) {
  Metadata all;
  Words names{class_list};
  for (const Input& input : signature.inputs) names.push_back(input.name);
  for (const std::string& name : names) {
    const std::string fingerprint = fingerprint_of_ids(fitted, name);
    if (!fingerprint.empty()) all[key_for(name)] = fingerprint;
  }
  return all;
}

Metadata describe_model(const Signature& signature, const Arrays& fitted) {
  Metadata all = describe_ids(signature, fitted);
  all["format"] = "pt";
  const StringIndex classes = read_class_names(fitted);
  Json names = Json::array();
  for (int32_t number = 0; number < classes.size(); ++number) names.push_back(classes[number]);
  if (!names.empty()) all["classes"] = names.dump(-1, ' ', false, Json::error_handler_t::replace);
  return all;
}

WeightsFile::WeightsFile(const Job& job) : file_(job.settings.model->weights) {
  match_ids(job);
  match_names(job);
  remarks_.push_back(
      {false, fmt::format("weights   {} from {}", counted(std::ssize(names_), "tensor"),
                          file_.file().path().string())});
}

void WeightsFile::match_ids(const Job& job) {
  const Metadata ours = describe_ids(job.graph.signature, *job.data.arrays);
  Words unchecked;
  for (const Input& input : job.graph.signature.inputs) {
    const auto own = ours.find(key_for(input.name));
    const auto stored = file_.metadata().find(key_for(input.name));
    if (stored == file_.metadata().end()) {
      if (input.is_id() && own != ours.end()) unchecked.push_back(input.name);
    } else if (own == ours.end() || own->second != stored->second) {
      throw OptionError(
          "model.weights",
          "{} was trained with other {} for {}. Use warm_start, which matches them by name",
          file_.file().path().string(), input.is_id() ? "ids" : "columns", input.name);
    }
  }
  if (unchecked.empty()) return;
  remarks_.push_back({true, fmt::format("{} does not say which ids its rows stand for, so they are "
                                        "taken in this run's order for {}",
                                        file_.file().path().string(), list_some(unchecked))});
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
  const auto classes = file_.metadata().find(key_for(class_list));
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
  if (name == names_.end()) return;
  const auto [first, step, count] = wanted.rows;
  const int64_t chunk = divide_up(1 << 18, wanted.width * step);
  std::vector<float> buffer;
  for (int64_t done = 0; done < count; done += chunk) {
    const int64_t rows = std::min(chunk, count - done);
    buffer.resize(((rows - 1) * step + 1) * wanted.width);
    file_.read(name->second, wanted.rows[done] * wanted.width, buffer);
    copy_rows({buffer.data(), wanted.width * step}, {wanted.memory[done], wanted.memory.stride},
              rows, wanted.width);
  }
}

}  // namespace disttrain
