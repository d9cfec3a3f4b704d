#pragma once

#include <span>
#include <vector>

#include "comm/group.h"
#include "data/batch.h"
#include "ops/loss.h"
#include "report/scores.h"

namespace disttrain {

std::vector<std::string> metric_names(const Signature& signature);

// The metrics that a tally alone gives: the loss, and accuracy or RMSE.
Scores scores_of(const Signature& signature, const Tally& tally);

// Exact metrics of a whole split, however its rows are divided among batches and workers. Tied
// scores count as the average over every way of breaking the tie.
class Metrics {
 public:
  // For ranking, a list is `list_length` rows, of which the first is the true item.
  explicit Metrics(Signature signature, int64_t list_length = ranking_candidates)
      : signature_(std::move(signature)), list_length_(list_length) {}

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
  size_t list_length_;
  std::vector<Sums> chunks_;      // one for each call of `add`
  std::vector<float> positives_;  // their scores, for AUC
  std::vector<float> negatives_;
};

}  // namespace disttrain
