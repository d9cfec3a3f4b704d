#pragma once

#include <optional>

#include "checkpoint/history.h"
#include "config/options.h"
#include "report/scores.h"

// The sections of a config that have no type.
namespace disttrain {

// A host that disttrain starts its own ranks on.
struct HostSettings : Configurable {
  std::string address;
  std::optional<int64_t> workers;
  std::string user;
  std::optional<int64_t> port;
  fs::path identity_file;
  std::string executable;
  Named<std::string> environment;

  void declare(Options& options) override;
  void check() const override;
  const char* option_for(const Json& bare) const override;
};

struct ClusterSettings : Configurable {
  enum class Transport { automatic, gloo, shared_memory };

  std::optional<int64_t> workers;
  std::optional<int64_t> threads;
  Transport transport = Transport::automatic;
  int64_t max_restarts = 3;
  double timeout_seconds = 300;
  bool evaluator = false;
  std::optional<double> gpu_state_gb;

  std::vector<HostSettings> hosts;
  fs::path resource_spec;
  Words ssh{"ssh"};
  int64_t min_hosts = 1;
  std::string interface;
  double join_seconds = 300;

  void check() const override;
  bool uses_gloo() const { return transport == Transport::gloo; }
  void declare(Options& options) override;
};

struct CheckpointSettings : Configurable {
  enum class Monitor { loss, rmse, accuracy, auc, hit_rate, ndcg, all_hit_rate, all_ndcg };

  std::optional<int64_t> every_steps;
  std::optional<int64_t> every_epochs;
  std::optional<double> every_seconds;
  int64_t keep = 3;
  bool best = false;
  Monitor monitor = Monitor::loss;

  void declare(Options& options) override;
  // Infinite if checkpoints go by steps or epochs alone.
  double interval_seconds() const;
  std::string monitor_name() const;
  // Its value is NaN if the scores lack the monitored metric.
  Rating rating_of(const Scores& scores) const;
};

struct ValidateSettings : Configurable {
  std::optional<int64_t> every_steps;
  std::optional<int64_t> every_epochs;

  void declare(Options& options) override;
};

struct EarlyStopping : Configurable {
  std::optional<int64_t> patience;
  double min_delta = 0;
  bool restore_best = true;

  void declare(Options& options) override;
  const char* option_for(const Json& bare) const override;
  bool restores() const { return patience && restore_best; }
};

// For the parameters that one pattern matches.
struct Tuning : Configurable {
  bool freeze = false;
  std::optional<double> lr;
  std::optional<double> weight_decay;

  void declare(Options& options) override;
  void check() const override;
};

struct LossSettings : Configurable {
  double label_smoothing = 0;
  Named<double> class_weights;
  bool balance_classes = false;
  std::optional<double> scale;

  void declare(Options& options) override;
};

}  // namespace disttrain
