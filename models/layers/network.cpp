#include <fmt/ranges.h>

#include "config/suggest.h"
#include "core/text.h"
#include "models/layers/layer.h"

namespace disttrain {
namespace {

// Connects layers by name, as they are built in turn.
class Wiring {
 public:
  explicit Wiring(const Scope& model) : model_(model) {}

  void add(const Layer& layer, const std::string& name) {
    if (std::ranges::count(known_names(), name) > 0) throw InputError("that name is taken");
    Layer::Operands operands = layer.input.empty() ? default_operands(layer) : Layer::Operands{};
    for (const std::string& pattern : layer.input) gather(pattern, operands);
    if (layer.takes_ids() && (operands.ids.empty() || !operands.values.empty())) {
      throw InputError("it takes inputs of the data that are ids, and nothing else");
    }
    if (!layer.takes_ids() && !operands.ids.empty()) {
      throw InputError("the input {} is an id: it needs an embedding",
                       inputs()[operands.ids[0]].name);
    }
    built_.push_back({name, layer.build(model_, name, operands)});
  }

  Value output() const {
    for (const Built& each : std::span(built_).first(built_.size() - 1)) {
      if (!each.is_used) throw InputError("layer {}: no later layer reads it", each.name);
    }
    const Built& last = built_.back();
    if (const Shape wanted{model_.signature().outputs}; last.value.shape != wanted) {
      throw InputError(
          R"(layer {}: it gives the shape {}, but the task needs {}. End with {{"type": "linear"}})",
          last.name, last.value.shape, wanted);
    }
    return last.value;
  }

 private:
  struct Built {
    std::string name;
    Value value;
    bool is_used = false;
  };

  const std::vector<Input>& inputs() const { return model_.signature().inputs; }

  Words known_names() const {
    Words names;
    for (const Input& input : inputs()) names.push_back(input.name);
    for (const Built& each : built_) names.push_back(each.name);
    return names;
  }

  Layer::Operands default_operands(const Layer& layer) {
    Layer::Operands operands;
    if (layer.takes_ids()) {
      for (int index = 0; index < std::ssize(inputs()); ++index) {
        if (inputs()[index].is_id()) operands.ids.push_back(index);
      }
    } else if (!built_.empty()) {
      built_.back().is_used = true;
      operands.values = {built_.back().value};
    } else {
      const bool is_plain = inputs().size() == 1 && !inputs()[0].is_id();
      operands.values = {is_plain ? model_.feed(0) : embed_inputs(model_, 16)};
    }
    return operands;
  }

  // A layer's name hides a column's, which can also be written without its "column.".
  void gather(const std::string& pattern, Layer::Operands& operands) {
    bool found = false;
    for (Built& each : built_) {
      if (!matches(pattern, each.name)) continue;
      found = each.is_used = true;
      operands.values.push_back(each.value);
    }
    if (found) return;
    for (int index = 0; index < std::ssize(inputs()); ++index) {
      const Input& input = inputs()[index];
      if (!matches(pattern, input.name) && !matches("column." + lower_case(pattern), input.name))
        continue;
      found = true;
      input.is_id() ? operands.ids.push_back(index) : operands.values.push_back(model_.feed(index));
    }
    if (!found)
      throw InputError("{} is no earlier layer, and no input of the data.{}", excerpt(pattern),
                       suggest(pattern, known_names()));
  }

  const Scope& model_;
  std::vector<Built> built_;
};

class Network : public Model {
 public:
  void declare_own(Options& options) override {
    options
        .add_typed_list("layers", layers_,
                        "In order. The last gives the logits, or the prediction.", "layer",
                        layer_types())
        .required = true;
  }

  void check() const override {
    if (layers_.empty()) throw OptionError("layers", "give at least one");
  }

  Value build(const Scope& model) const override {
    Wiring wiring(model);
    for (size_t index = 0; index < layers_.size(); ++index) {
      const Typed<Layer>& layer = layers_[index];
      const std::string name = layer->name.empty() ? std::to_string(index) : layer->name;
      try {
        wiring.add(*layer, name);
      } catch (const InputError& error) {
        // The graph's own messages begin with the layer's name or its type.
        std::string_view message = error.what();
        for (const std::string& lead : {name + ": ", layer.type + ": "})
          message.remove_prefix(message.starts_with(lead) ? lead.size() : 0);
        throw InputError("layer {} ({}): {}", name, layer.type, message);
      }
    }
    return wiring.output();
  }

  Recipe recipe() const override { return {.patience = 5}; }

 private:
  std::vector<Typed<Layer>> layers_;
};

}  // namespace

std::unique_ptr<Model> make_layers() { return std::make_unique<Network>(); }

}  // namespace disttrain
