#include "train/metrics.h"

#include <algorithm>
#include <cmath>

namespace disttrain {
namespace {

constexpr int64_t cutoff = 10;

double area_under_curve(std::vector<float> positives, std::vector<float> negatives) {
  const auto is_nan = [](float score) { return std::isnan(score); };
  if (std::ranges::any_of(positives, is_nan) || std::ranges::any_of(negatives, is_nan)) return NAN;
  std::ranges::sort(positives);
  std::ranges::sort(negatives);
  double twice_won = 0;
  size_t below = 0;
  size_t not_above = 0;
  for (const float score : positives) {
    while (below < negatives.size() && negatives[below] < score) ++below;
    while (not_above < negatives.size() && negatives[not_above] <= score) ++not_above;
    twice_won += static_cast<double>(below + not_above);
  }
  return twice_won / 2 / static_cast<double>(positives.size()) /
         static_cast<double>(negatives.size());
}

}  // namespace

std::vector<std::string> metric_names(const Signature& signature) {
  const Task task = signature.task;
  if (signature.ranked_items > 0)
    return {"loss", "auc", "hr@10", "ndcg@10", "all_hr@10", "all_ndcg@10"};
  if (task == Task::regression) return {"loss", "rmse"};
  if (task == Task::ranking) return {"loss", "auc", "hr@10", "ndcg@10"};
  if (task == Task::binary) return {"loss", "accuracy", "auc"};
  return {"loss", "accuracy"};
}

Scores scores_of(const Signature& signature, const Tally& tally) {
  const Task task = signature.task;
  const auto count = static_cast<double>(tally.count);
  const double loss = tally.loss / count * signature.label_scale * signature.label_scale;
  Scores scores{{"loss", loss}};
  if (task == Task::regression) {
    scores.emplace_back("rmse", std::sqrt(loss));
  } else if (task != Task::ranking) {
    scores.emplace_back("accuracy", static_cast<double>(tally.correct) / count);
  }
  return scores;
}

void Metrics::add(std::span<const float> outputs, std::span<const float> labels) {
  chunks_.push_back({compute_loss(signature_, outputs, labels)});
  if (signature_.task == Task::ranking) {
    for (size_t start = 0; start < labels.size(); start += list_length_) {
      add_ranking(outputs.subspan(start, list_length_), labels.subspan(start, list_length_));
    }
  } else if (signature_.task == Task::binary) {
    for (size_t row = 0; row < labels.size(); ++row) {
      if (labels[row] == 1) positives_.push_back(outputs[row]);
      if (labels[row] == 0) negatives_.push_back(outputs[row]);
    }
  }
}

void Metrics::add_ranking(std::span<const float> scores, std::span<const float> labels) {
  Sums& sums = chunks_.back();
  int64_t rivals = 0;
  int64_t below = 0;
  int64_t tied = 0;
  for (size_t row = 1; row < scores.size(); ++row) {
    if (labels[row] != 0) continue;
    ++rivals;
    below += scores[row] < scores[0] ? 1 : 0;
    tied += scores[row] == scores[0] ? 1 : 0;
  }
  const int64_t above = rivals - below - tied;  // a NaN loses
  const double chance = 1 / static_cast<double>(tied + 1);
  for (int64_t place = above; place <= above + tied && place < cutoff; ++place) {
    sums.hits += chance;
    sums.gain += chance / std::log2(place + 2);
  }
  sums.pairs_won +=
      rivals == 0 ? 0.5 : static_cast<double>(2 * below + tied) / static_cast<double>(2 * rivals);
  ++sums.lists;
}

Scores Metrics::finish(Group& workers) const {
  workers.send(0, Message().add(chunks_).add(positives_).add(negatives_));
  if (workers.rank() != 0) return {};
  std::vector<std::span<const Sums>> by_worker;
  size_t rounds = 0;
  std::vector<float> positives;
  std::vector<float> negatives;
  for (int worker = 0; worker < workers.size(); ++worker) {
    MessageReader message = workers.receive(worker);
    rounds = std::max(rounds, by_worker.emplace_back(message.array<Sums>()).size());
    std::ranges::copy(message.array<float>(), std::back_inserter(positives));
    std::ranges::copy(message.array<float>(), std::back_inserter(negatives));
  }
  Sums total;
  for (size_t round = 0; round < rounds; ++round) {
    for (const std::span<const Sums> chunks : by_worker) {
      if (round >= chunks.size()) continue;
      total.tally += chunks[round].tally;
      total.hits += chunks[round].hits;
      total.gain += chunks[round].gain;
      total.pairs_won += chunks[round].pairs_won;
      total.lists += chunks[round].lists;
    }
  }
  Scores scores = scores_of(signature_, total.tally);
  if (signature_.task == Task::ranking) {
    const auto lists = static_cast<double>(total.lists);
    scores.emplace_back("auc", total.pairs_won / lists);
    scores.emplace_back("hr@10", total.hits / lists);
    scores.emplace_back("ndcg@10", total.gain / lists);
  } else if (!positives.empty() && !negatives.empty()) {
    scores.emplace_back("auc", area_under_curve(std::move(positives), std::move(negatives)));
  }
  return scores;
}

}  // namespace disttrain
