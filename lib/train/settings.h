#pragma once

#include <optional>

#include "config/document.h"
#include "data/reader.h"
#include "engine/processor.h"
#include "optim/optimizer.h"
#include "optim/schedule.h"
#include "plan/strategy.h"
#include "train/model.h"
#include "train/sections.h"

namespace disttrain {

struct Catalogues {
  const Catalogue<Model>* models;
  const Catalogue<Reader>* readers;
};

// A whole config.
struct Settings : Configurable {
  enum class Device { automatic, cpu, cuda, simulated };

  explicit Settings(Catalogues known);
  static Settings read(const Document& document, Catalogues known);

  void declare(Options& options) override;
  void check() const override;

  bool may_use_gpus() const { return device == Device::cuda; }
  bool uses_gpus() const { return device == Device::cuda || device == Device::simulated; }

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
  std::optional<double> max_seconds;
  std::optional<int64_t> steps_per_epoch;
  bool drop_last = false;
  std::optional<double> clip_norm;
  LossSettings loss;
  Named<Tuning> parameters;
  ValidateSettings validate;
  EarlyStopping early_stopping;
  fs::path warm_start;
  int64_t seed = 1;
  Device device = Device::automatic;
  Precision precision = Precision::fp32;
  ClusterSettings cluster;
  CheckpointSettings checkpoint;
  bool profile = false;
  fs::path output;

  bool leaves_length_open = false;  // the config says nothing of when to stop
};

}  // namespace disttrain
