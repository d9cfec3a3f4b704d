#include "train/tuning.h"

#include "config/suggest.h"
#include "core/text.h"
#include "data/holdout.h"
#include "data/id_list.h"

namespace disttrain {
namespace {

// A layer's name stands for all that it has.
bool covers(const std::string& pattern, const std::string& name) {
  return matches(pattern, name) || matches(pattern + ".*", name);
}

// As scikit-learn's "balanced": the mean weight of a sample stays 1.
void balance(const Arrays& data, std::vector<float>& weights) {
  const std::span<const float> labels = data.get<float>("labels");
  const std::span<const int64_t> samples = data.get<int64_t>(split_array(Split::train));
  std::vector<double> counts(weights.size());
  for (const int64_t sample : samples) ++counts[static_cast<size_t>(labels[sample])];
  const auto present = static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0));
  for (size_t label = 0; label < weights.size(); ++label) {
    if (counts[label] > 0)
      weights[label] *=
          static_cast<float>(static_cast<double>(samples.size()) / present / counts[label]);
  }
}

}  // namespace

void tune_parameters(const Settings& settings, Graph& graph) {
  std::vector<bool> used(settings.parameters.size());
  Words names;
  for (Parameter& parameter : graph.parameters) {
    if (!parameter.is_trained()) continue;
    names.push_back(parameter.name);
    const auto match = std::ranges::find_if(settings.parameters, [&](const auto& entry) {
      return covers(entry.first, parameter.name);
    });
    if (match == settings.parameters.end()) continue;
    used[match - settings.parameters.begin()] = true;
    const Tuning& tuning = match->second;
    parameter.frozen = tuning.freeze;
    parameter.lr_scale = tuning.lr ? *tuning.lr / settings.optimizer->lr : 1;
    parameter.weight_decay = tuning.weight_decay;
  }
  for (size_t index = 0; index < used.size(); ++index) {
    if (used[index]) continue;
    const std::string& pattern = settings.parameters[index].first;
    throw OptionError("parameters", "{} is the first match of no parameter.{}", excerpt(pattern),
                      suggest(pattern, names));
  }
  if (graph.trained_size() == 0)
    throw OptionError(used.empty() ? "model" : "parameters", "nothing is left to train");
}

std::vector<float> weigh_classes(const LossSettings& loss, const Signature& signature,
                                 const Arrays& data) {
  const bool weighs = loss.balance_classes || !loss.class_weights.empty();
  if (signature.task == Task::regression && (weighs || loss.label_smoothing > 0)) {
    throw OptionError("loss", "these options are for classes, and the task is regression");
  }
  if (!weighs) return {};
  if (signature.task == Task::ranking)
    throw OptionError("loss",
                      "events have no classes to weigh: dataset.negatives sets the balance");

  const Words names = class_names(signature, data);
  std::vector<float> weights(names.size(), 1);
  for (const auto& [name, weight] : loss.class_weights) {
    int64_t found = std::ranges::find(names, name) - names.begin();
    // The data's "True" is also known as "true".
    if (found == std::ssize(names) && !fingerprint_of_ids(data, class_list).empty())
      found = read_ids(data, class_list).find(name);
    if (found < 0 || found == std::ssize(names))
      throw OptionError("loss.class_weights", "{} is not a class.{}", excerpt(name),
                        suggest(name, names));
    weights[found] = static_cast<float>(weight);
  }
  if (loss.balance_classes) balance(data, weights);
  return weights;
}

}  // namespace disttrain
