#pragma once

#include <memory>

#include "data/cache.h"
#include "train/settings.h"

namespace disttrain {

// Settings, and all that follows from them: the same on the supervisor and on every rank.
struct Job {
  Job(Settings given, CachedData parsed);

  // Reads the config and parses its data. Every fault in either is found here.
  static Job prepare(const Document& document, Catalogues catalogues);

  // Fixes the cluster's size, and plans for it.
  void place(int workers, int threads, int hosts = 1);

  int64_t train_size() const { return dataset->size(Split::train); }

  Settings settings;
  CachedData data;
  std::unique_ptr<Arrays> arrays;
  std::unique_ptr<Dataset> dataset;
  Graph graph;
  int64_t batch_size;
  Plan plan;
  int64_t restarts = 0;
};

}  // namespace disttrain
