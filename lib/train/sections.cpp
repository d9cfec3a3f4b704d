#include "train/sections.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

namespace disttrain {
namespace {

constexpr double default_checkpoint_seconds = 600;
constexpr std::array monitor_names{"loss",  "rmse",    "accuracy",  "auc",
                                   "hr@10", "ndcg@10", "all_hr@10", "all_ndcg@10"};

}  // namespace

void HostSettings::declare(Options& options) {
  options.add("address", address, "A name or address that ssh knows.").required = true;
  options.add("workers", workers, "By default, its share of `cluster.workers`, or one a core.",
              {.min = 1, .max = 4096});
  options.add("user", user, "To log in as.");
  options.add("port", port, "Of its ssh server.", {.min = 1, .max = 65535});
  options.add("identity_file", identity_file, "A key for ssh.");
  options.add("executable", executable, "Its disttrain. By default, at the same path as this one.");
  options.add_named("environment", environment, "Variables to set there.", "NAME");
}

void HostSettings::check() const {
  if (address.starts_with('-')) throw OptionError("address", "this may not begin with a dash");
  if (executable.starts_with('-') || executable.find('=') != std::string::npos) {
    throw OptionError("executable", "this may not begin with a dash, or hold an equals sign");
  }
  for (const auto& [name, value] : environment) {
    if (name.empty() || name.find_first_of("-= ") != std::string::npos)
      throw OptionError("environment", "{:?} is no variable's name", name);
  }
}

const char* HostSettings::option_for(const Json& bare) const {
  return bare.is_string() ? "address" : nullptr;
}

void ClusterSettings::check() const {
  if (!hosts.empty() && !resource_spec.empty())
    throw OptionError("resource_spec", "give this or hosts, not both");
  if (ssh.empty()) throw OptionError("ssh", "give a command");
}

void ClusterSettings::declare(Options& options) {
  options.add("workers", workers,
              "Worker processes, over all hosts. By default, one a GPU or physical core; on cores "
              "under `auto`, what the cost model finds fastest.",
              {.min = 1, .max = 4096});
  options.add("threads", threads, "Compute threads a worker. By default, its share of the cores.",
              {.min = 1, .max = 1024});
  options.add_choice(
      "transport", transport,
      "What carries traffic within a host. `auto` is shared memory (`shm`). Gloo joins hosts.",
      {"auto", "gloo", "shm"});
  options.add("max_restarts", max_restarts,
              "How often in a row a job that lost a rank starts again from the same checkpoint.");
  options.add("timeout_seconds", timeout_seconds,
              "A rank or host that shows no life for this long counts as lost.", at_least_one);
  options.add("evaluator", evaluator, "Scores each checkpoint in a process of its own.");
  options.add("gpu_state_gb", gpu_state_gb,
              "The most of a GPU's memory for weights and optimizer state. If they need more, the "
              "host keeps them. By default, half.",
              positive);
  options.add_list("hosts", hosts,
                   "Hosts to run on, this one among them, unless a launcher has started the job. A "
                   "bare name is a host's `address`.");
  options.add("resource_spec", resource_spec,
              "Or an AutoDist `resource_spec.yml` that lists them.");
  options.add("ssh", ssh, "The command that reaches them, with any options of your own.");
  options.add("min_hosts", min_hosts,
              "The job goes on without listed hosts that are lost, while this many remain.",
              at_least_one);
  options.add("interface", interface,
              "The network interface for training's traffic. By default, the one that leads to the "
              "coordinator.");
  options.add("join_seconds", join_seconds, "How long nodes wait for one another at the start.",
              {.min = 0.1, .max = 1e6});
}

void CheckpointSettings::declare(Options& options) {
  options.add("every_steps", every_steps, "Saves after every this many steps.", at_least_one);
  options.add("every_epochs", every_epochs, "Saves after every this many epochs.", at_least_one);
  options.add("every_seconds", every_seconds,
              "Saves when this long has passed. With none of the three, 600.", positive);
  options.add("keep", keep, "How many of the newest checkpoints stay. The best stays too.",
              at_least_one);
  options.add("best", best, "Also saves whenever the validation score is the best so far.");
  options.add_choice("monitor", monitor,
                     "The validation metric that says which is best, for early stopping too.",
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

void ValidateSettings::declare(Options& options) {
  options.add("every_steps", every_steps, "Scores the validation part after every this many steps.",
              at_least_one);
  options.add("every_epochs", every_epochs,
              "And after every this many epochs. With neither, after each.", at_least_one);
}

void EarlyStopping::declare(Options& options) {
  options.add("patience", patience,
              "Stops after this many validations in a row with no gain in `checkpoint.monitor`.",
              at_least_one);
  options.add("min_delta", min_delta, "A smaller gain is none.");
  options.add("restore_best", restore_best, "The run's model is then the best one, not the last.");
}

const char* EarlyStopping::option_for(const Json& bare) const {
  return bare.is_number() || bare.is_null() ? "patience" : nullptr;
}

void Tuning::declare(Options& options) {
  options.add("freeze", freeze,
              "They keep their first values. A frozen batch norm keeps its statistics too.");
  options.add("lr", lr, "Their own learning rate, which the schedule scales.", positive);
  options.add("weight_decay", weight_decay, "Their own decay.");
}

void Tuning::check() const {
  if (freeze && (lr || weight_decay))
    throw OptionError("freeze", "what is frozen has no rate or decay");
}

void LossSettings::declare(Options& options) {
  options.add("label_smoothing", label_smoothing,
              "Spreads this share of each training target over all classes.", below_one);
  options.add_named("class_weights", class_weights,
                    "Multiplies the training loss of the classes named.", "CLASS", {.max = 1e9});
  options.add("balance_classes", balance_classes,
              "Weighs each class inversely to its share of the training part.");
  options.add("scale", scale,
              "For `fp16`, a fixed factor that keeps small gradients from vanishing. By default, "
              "it adapts.",
              {.min = 1, .max = 1 << 24});
}

}  // namespace disttrain
