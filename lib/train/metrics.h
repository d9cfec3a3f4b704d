#pragma once

#include <span>
#include <vector>

#include "comm/group.h"
#include "ops/loss.h"
#include "report/scores.h"

namespace disttrain {

std::vector<std::string> metric_names(Task task);

// The metrics that a tally alone gives: the loss, and accuracy or RMSE.
Scores scores_of(Task task, const Tally& tally);

// Exact metrics of a whole split, however its rows are divided among batches and workers. Tied
// scores count as the average over every way of breaking the tie.
class Metrics {
 public:
  explicit Metrics(Signature signature) : signature_(std::move(signature)) {}

  void add(std::span<const float> outputs, std::span<const float> labels);

  // Collective; the result is on worker 0. Sums run over all first chunks by rank, then all second
  // ones.
  Scores finish(Group& workers) const;

 private:
  struct Sums {
    Tally tally;
    double hits = 0;
    double gain = 0;
    double pairs_won = 0;
    int64_t lists = 0;
  };

  void add_ranking(std::span<const float> scores, std::span<const float> labels);

  Signature signature_;
  std::vector<Sums> chunks_;      // one for each call of `add`
  std::vector<float> positives_;  // their scores, for AUC
  std::vector<float> negatives_;
};

}  // namespace disttrain
