#include "train/settings.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "config/read.h"

namespace disttrain {
namespace {

bool names_optimizer(const Json& config) {
  const auto section = config.find("optimizer");
  return section != config.end() && (section->is_string() || section->contains("type"));
}

}  // namespace

Settings::Settings(Catalogues known) : catalogues(known) {
  strategy.select(strategies(), "auto");
  optimizer.select(optimizers(), Recipe{}.optimizer);
  schedule.select(schedules(), Recipe{}.schedule);
}

Settings Settings::read(const Document& document, Catalogues known) {
  Settings settings(known);
  read_option(document, settings, "model");
  const Recipe recipe = settings.model->recipe();
  settings.epochs = recipe.epochs;
  settings.leaves_length_open =
      std::ranges::none_of(std::array{"epochs", "max_steps", "early_stopping"},
                           [&](const char* key) { return document.root().contains(key); });
  select_option(document, settings, "dataset");
  settings.dataset->prefer(recipe.data);
  // Whoever names an optimizer gets PyTorch's defaults for it, not a blend with the recipe.
  if (!names_optimizer(document.root())) {
    settings.optimizer.select(optimizers(), recipe.optimizer);
    settings.optimizer->lr = recipe.lr;
    settings.optimizer->momentum = recipe.momentum;
    settings.optimizer->weight_decay = recipe.weight_decay;
    settings.schedule.select(schedules(), recipe.schedule);
  }
  read_options(document, settings);
  return settings;
}

void Settings::declare(Options& options) {
  options.add_typed("model", model, "The network to train.", *catalogues.models);
  options.add_typed("dataset", dataset, "The data to train on.", *catalogues.readers);
  options.add_typed("strategy", strategy, "Where parameters live. By default, `auto`.",
                    strategies());
  options.add_typed("optimizer", optimizer, "The update rule. By default, the model's own.",
                    optimizers());
  options.add_typed("schedule", schedule, "How the learning rate changes.", schedules());
  options.add("epochs", epochs, "Passes over the training part. By default, the model's own.",
              {.min = 1, .max = 1e6});
  options.add("batch_size", batch_size,
              "Samples a step, over all workers. By default, the model's own, or less for small "
              "data; on a whole graph, all training nodes.",
              {.min = 1, .max = 1 << 30});
  options.add("accumulation_steps", accumulation_steps,
              "Computes each batch in this many passes, to save memory. Only batch norm sees the "
              "difference.",
              {.min = 1, .max = 1e6});
  options.add("max_steps", max_steps, "Stops, with a checkpoint, at this step.", at_least_one);
  options.add("max_seconds", max_seconds, "Likewise, this long after training starts or resumes.",
              positive);
  options.add("steps_per_epoch", steps_per_epoch,
              "An epoch is this many full batches, and the next goes on through the data.",
              {.min = 1, .max = 1e9});
  options.add("drop_last", drop_last, "Leaves out an epoch's last batch if it is short.");
  options.add("clip_norm", clip_norm,
              "Scales the whole gradient down to this norm if it is larger.", positive);
  options.add("loss", loss, "Changes to the training loss.");
  options.add_named("parameters", parameters,
                    "Treats the parameters or layers that a shell-style pattern matches in their "
                    "own way. The first match counts.",
                    "PATTERN");
  options.add("validate", validate,
              "When to score the validation part. It is also scored at the end.");
  options.add("early_stopping", early_stopping,
              "A bare number is its `patience`. Some models use it if the config gives no length.");
  options.add(
      "warm_start", warm_start,
      "An earlier run, whose weights, optimizer state and preprocessing this one starts from.");
  options.add("seed", seed, "Fixes first weights, order, dropout, augmentation and negatives.");
  options.add_choice("device", device,
                     "Where to compute. `auto` is the CPU. `simulated` runs the GPU's code on the "
                     "CPU, slowly, to test it.",
                     {"auto", "cpu", "cuda", "simulated"});
  options.add_choice(
      "precision", precision,
      "Of convolutions and wide layers in training; `tf32` and `fp16` need a GPU. Weights, "
      "updates and scoring stay fp32.",
      {"fp32", "tf32", "bf16", "fp16"});
  options.add("cluster", cluster, "The processes that do the work.");
  options.add("checkpoint", checkpoint, "When to save. There is always a checkpoint at the end.");
  options.add("profile", profile, "Writes a timeline of all ranks, for Perfetto.");
  options.add("output", output, "The run's folder. By default, a new one under `runs/`.");
}

void Settings::check() const {
  if (!warm_start.empty() && !model->weights.empty())
    throw OptionError("warm_start", "give this or model.weights, not both");
  if (loss.scale && precision != Precision::fp16)
    throw OptionError("loss.scale", "only the precision fp16 scales the loss");
}

}  // namespace disttrain
