#pragma once

#include <optional>

#include "config/document.h"
#include "data/reader.h"
#include "optim/optimizer.h"
#include "optim/schedule.h"
#include "plan/strategy.h"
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

  void declare(Options& options) override;
};

struct CheckpointSettings : Configurable {
  std::optional<int64_t> every_steps;
  std::optional<int64_t> every_epochs;
  std::optional<double> every_seconds;
  int64_t keep = 3;

  void declare(Options& options) override;

  // Infinite if checkpoints go by steps or epochs alone.
  double interval_seconds() const;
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
  std::optional<int64_t> max_steps;
  int64_t seed = 1;
  Device device = Device::automatic;
  ClusterSettings cluster;
  CheckpointSettings checkpoint;
  fs::path output;
};

}  // namespace disttrain
