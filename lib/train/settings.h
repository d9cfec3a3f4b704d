#pragma once

#include <optional>

#include "checkpoint/history.h"
#include "config/document.h"
#include "data/reader.h"
#include "optim/optimizer.h"
#include "optim/schedule.h"
#include "plan/strategy.h"
#include "report/scores.h"
#include "train/model.h"

namespace disttrain {

struct Catalogues {
  const Catalogue<Model>* models;
  const Catalogue<Reader>* readers;
};

struct ClusterSettings : Configurable {
  enum class Transport { automatic, gloo, shared_memory };

  std::optional<int64_t> workers;
  std::optional<int64_t> threads;
  Transport transport = Transport::automatic;
  int64_t max_restarts = 3;
  double timeout_seconds = 300;
  bool evaluator = false;

  bool uses_gloo() const { return transport == Transport::gloo; }

  void declare(Options& options) override;
};

struct CheckpointSettings : Configurable {
  enum class Monitor { loss, rmse, accuracy, auc, hit_rate, ndcg };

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

// A whole config.
struct Settings : Configurable {
  enum class Device { automatic, cpu, cuda };

  explicit Settings(Catalogues known);
  static Settings read(const Document& document, Catalogues known);

  void declare(Options& options) override;
  void check() const override;

  Catalogues catalogues;
  Typed<Model> model;
  Typed<Reader> dataset;
  Typed<Strategy> strategy;
  Typed<Optimizer> optimizer;
  Typed<Schedule> schedule;
  int64_t epochs = Recipe{}.epochs;
  std::optional<int64_t> batch_size;
  int64_t accumulation_steps = 1;
  std::optional<int64_t> max_steps;
  int64_t seed = 1;
  Device device = Device::automatic;
  ClusterSettings cluster;
  CheckpointSettings checkpoint;
  fs::path output;
};

}  // namespace disttrain
