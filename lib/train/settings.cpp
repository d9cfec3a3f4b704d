#include "train/settings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "config/read.h"

namespace disttrain {
namespace {

constexpr double default_checkpoint_seconds = 600;

constexpr std::array monitor_names{"loss", "rmse", "accuracy", "auc", "hr@10", "ndcg@10"};

bool names_optimizer(const Json& config) {
  const auto section = config.find("optimizer");
  return section != config.end() && (section->is_string() || section->contains("type"));
}

}  // namespace

void ClusterSettings::declare(Options& options) {
  options.add("workers", workers,
              "Worker processes. By default, one a physical core; under `auto`, what the cost "
              "model finds fastest.",
              {.min = 1, .max = 4096});
  options.add("threads", threads, "Compute threads a worker. By default, its share of the cores.",
              {.min = 1, .max = 1024});
  options.add_choice("transport", transport,
                     "What carries traffic. `auto` is shared memory (`shm`) within a host.",
                     {"auto", "gloo", "shm"});
  options.add("max_restarts", max_restarts,
              "How often in a row a job that lost a rank starts again from the same checkpoint.");
  options.add("timeout_seconds", timeout_seconds,
              "A rank that shows no life for this long counts as lost.", at_least_one);
  options.add("evaluator", evaluator, "Scores each checkpoint in a process of its own.");
}

void CheckpointSettings::declare(Options& options) {
  options.add("every_steps", every_steps, "Saves after every this many steps.", at_least_one);
  options.add("every_epochs", every_epochs, "Saves after every this many epochs.", at_least_one);
  options.add("every_seconds", every_seconds,
              "Saves when this long has passed. With none of the three, 600.", positive);
  options.add("keep", keep, "How many of the newest checkpoints stay. The best stays too.",
              at_least_one);
  options.add("best", best,
              "Also saves after each epoch that has the best validation score so far.");
  options.add_choice("monitor", monitor, "The validation metric that says which is best.",
                     {monitor_names.begin(), monitor_names.end()});
}

std::string CheckpointSettings::monitor_name() const {
  return monitor_names.at(static_cast<size_t>(monitor));
}

Rating CheckpointSettings::rating_of(const Scores& scores) const {
  const auto found = std::ranges::find(scores, monitor_name(), &Scores::value_type::first);
  return {monitor_name(), found == scores.end() ? NAN : found->second,
          monitor == Monitor::loss || monitor == Monitor::rmse};
}

double CheckpointSettings::interval_seconds() const {
  return every_seconds.value_or(every_steps || every_epochs
                                    ? std::numeric_limits<double>::infinity()
                                    : default_checkpoint_seconds);
}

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
              "Samples a step, over all workers. By default, the model's own; on a graph, all "
              "training nodes.",
              {.min = 1, .max = 1 << 30});
  options.add("accumulation_steps", accumulation_steps,
              "Computes each batch in this many passes, to save memory. Only batch norm sees the "
              "difference.",
              {.min = 1, .max = 1e6});
  options.add("max_steps", max_steps, "Stops, with a checkpoint, at this step.", at_least_one);
  options.add("seed", seed, "Fixes first weights, order, dropout, augmentation and negatives.");
  options.add_choice("device", device, "Where to compute. This build has only the CPU.",
                     {"auto", "cpu", "cuda"});
  options.add("cluster", cluster, "The processes that do the work.");
  options.add("checkpoint", checkpoint, "When to save. There is always a checkpoint at the end.");
  options.add("output", output, "The run's folder. By default, a new one under `runs/`.");
}

void Settings::check() const {
  if (device == Device::cuda) throw OptionError("device", "this disttrain trains on the CPU only");
}

}  // namespace disttrain
