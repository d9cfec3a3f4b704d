#pragma once

#include <memory>

#include "data/parsed_data.h"
#include "train/settings.h"

namespace disttrain {

Graph build_graph(const Settings& settings, Signature signature);

// Settings, and all that follows from them: the same on the supervisor and on every rank.
struct Job {
  Job(Settings given, ParsedData parsed);

  // Reads the config and parses its data. Every fault in either is found here.
  static Job prepare(const Document& document, Catalogues catalogues);

  // Fixes the cluster's size, and plans for it.
  void place(int workers, int threads, int host_count = 1);

  // What predictions need of the data, beside its preprocessing: its signature, and for a
  // recommender the items that each user has seen.
  void write_serving(const fs::path& path) const;

  int64_t train_size() const { return dataset->size(Split::train); }
  // Samples in an epoch.
  int64_t epoch_size() const;

  Settings settings;
  ParsedData data;
  std::unique_ptr<Dataset> dataset;
  Graph graph;
  int64_t batch_size = 0;
  std::vector<float> class_weights;  // none if all are 1
  Hosts hosts;                       // if the ranks have their places already
  Plan plan;
  int64_t trial_warmup = 0;  // above 0 for a trial, which neither scores nor saves
  int64_t restarts = 0;
  std::optional<PinnedCheckpoint> warm_start;  // on the chief: where the preprocessing came from
};

}  // namespace disttrain
