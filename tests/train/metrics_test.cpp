#include "train/metrics.h"

#include <doctest/doctest.h>

#include <cmath>
#include <map>

#include "core/random.h"
#include "tests/support/jobs.h"

namespace disttrain::testing {
namespace {

using Values = std::vector<float>;

// Deals the rows out to workers in runs of `unit`.
std::map<std::string, double> measure(const Signature& signature, const Values& outputs,
                                      const Values& labels, int workers = 1, size_t unit = 1) {
  Scores scores;
  run_ranks(workers, Wire::shared_memory, [&](Group& group) {
    Metrics metrics(signature);
    for (size_t row = group.rank() * unit; row < labels.size(); row += workers * unit) {
      metrics.add(std::span(outputs).subspan(row * signature.outputs, unit * signature.outputs),
                  std::span(labels).subspan(row, unit));
    }
    const Scores found = metrics.finish(group);
    if (group.rank() == 0) scores = found;
  });
  return {scores.begin(), scores.end()};
}

TEST_CASE("metrics: AUC counts every pair and a tie as half on any number of workers") {
  Values scores;
  Values labels;
  for (int i = 0; i < 101; ++i) {
    labels.push_back(static_cast<float>(Random(1)[i].below(2)));
    scores.push_back(static_cast<float>(Random(2)[i].below(5)) + labels.back());
  }
  double won = 0;
  double pairs = 0;
  for (size_t a = 0; a < labels.size(); ++a) {
    for (size_t b = 0; b < labels.size(); ++b) {
      if (labels[a] <= labels[b]) continue;
      won += scores[a] == scores[b] ? 0.5 : static_cast<double>(scores[a] > scores[b]);
      ++pairs;
    }
  }
  for (const int workers : {1, 3}) {
    CHECK(measure({.inputs = {}, .task = Task::binary}, scores, labels, workers)["auc"] ==
          doctest::Approx(won / pairs).epsilon(1e-12));
  }
}

TEST_CASE("metrics: means are over labelled rows even with more workers than rows") {
  CHECK(measure({}, {1, 5, 9}, {4, 1, no_label}, 4)["rmse"] == doctest::Approx(std::sqrt(12.5)));
  auto scores = measure(Signature::of({}, 3), {0, 0, 0, 0, 0, 0, 0, 9, 0}, {0, 1, 1}, 2);
  CHECK(scores["accuracy"] == doctest::Approx(2.0 / 3));
  CHECK(scores["loss"] == doctest::Approx((2 * std::log(3) + std::log1p(2 * std::exp(-9))) / 3));
}

TEST_CASE("metrics: ranking rewards the top ten and gives a constant model just its chance") {
  const Signature ranking{.inputs = {}, .task = Task::ranking};
  Values labels(300);
  labels[0] = labels[100] = labels[200] = 1;
  auto constant = measure(ranking, Values(300, 7), labels, 2, 100);
  CHECK(constant["hr@10"] == doctest::Approx(0.1));
  CHECK(constant["ndcg@10"] == doctest::Approx(0.0454356));
  CHECK(constant["auc"] == 0.5);

  Values scores = labels;  // the true items come first, tenth and eleventh
  std::fill_n(&scores[101], 9, 2);
  std::fill_n(&scores[201], 10, 2);
  auto ranked = measure(ranking, scores, labels, 2, 100);
  CHECK(ranked["hr@10"] == doctest::Approx(2.0 / 3));
  CHECK(ranked["ndcg@10"] == doctest::Approx((1 + 1 / std::log2(11)) / 3));
  CHECK(measure(ranking, Values(300, NAN), labels, 1, 100)["hr@10"] == 0);
}

}  // namespace
}  // namespace disttrain::testing
