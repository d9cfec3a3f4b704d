#include "data/interactions.h"

#include <algorithm>
#include <ranges>

#include "core/simd.h"
#include "data/pair_filter.h"

namespace disttrain {
namespace {

class InteractionSet : public Dataset {
 public:
  InteractionSet(const Arrays& arrays, int64_t negatives)
      : arrays_(arrays),
        pairs_(arrays.get<int32_t>("pairs")),
        offsets_(arrays.get<int64_t>("offsets")),
        filter_(arrays.get<uint64_t>("filter")),
        item_count_(std::ssize(arrays.get<int64_t>("fitted.item_ids"))),
        per_event_(1 + negatives) {}

  Signature signature() const override {
    return {.inputs = {{.name = "user", .vocabulary = std::ssize(offsets_) - 1},
                       {.name = "item", .vocabulary = item_count_}},
            .task = Task::ranking};
  }

  int64_t size(Split split) const override {
    if (split == Split::train) return std::ssize(pairs_) / 2 * per_event_;
    return std::ssize(candidates_of(split)) / (1 + ranking_candidates);
  }

  void fill(const BatchRequest& request, Batch& batch) const override {
    batch.inputs.resize(2);
    if (request.split == Split::train) return fill_training(request, batch);
    const Range users = request.share();
    resize(batch, users.size() * ranking_candidates);
    const int32_t* record =
        candidates_of(request.split).data() + users.begin * (1 + ranking_candidates);
    for (int64_t row = 0; row < batch.rows(); record += 1 + ranking_candidates) {
      for (int64_t candidate = 0; candidate < ranking_candidates; ++candidate, ++row) {
        const int32_t item = record[1 + candidate];
        batch.samples[row] = users.begin * ranking_candidates + row;
        batch.inputs[0].ids[row] = record[0];
        batch.inputs[1].ids[row] = std::max(item, 0);
        batch.labels[row] = item < 0 ? no_label : static_cast<float>(candidate == 0);
      }
    }
  }

 private:
  // {users, 1 + candidates}: the user, the true item, then negatives, padded with -1.
  std::span<const int32_t> candidates_of(Split split) const {
    return arrays_.get<int32_t>(split_array(split));
  }

  static void resize(Batch& batch, int64_t rows) {
    batch.samples.resize(rows);
    batch.labels.resize(rows);
    for (Column& column : batch.inputs) column.ids.resize(rows);
  }

  // Each pass asks for the memory that the next one reads, so that the misses overlap.
  void fill_training(const BatchRequest& request, Batch& batch) const {
    request.samples_at(request.share(), size(Split::train), batch.samples);
    const int64_t rows = std::ssize(batch.samples);
    resize(batch, rows);
    std::vector<int64_t>& users = batch.inputs[0].ids;
    std::vector<int64_t>& items = batch.inputs[1].ids;
    std::vector<int64_t> events(rows);
    std::vector<FilterProbe> probes(rows);
    const Random random = request.random["negatives"];
    for (int64_t row = 0; row < rows; ++row) {
      events[row] = batch.samples[row] / per_event_;
      batch.labels[row] = static_cast<float>(batch.samples[row] % per_event_ == 0);
      items[row] = random[batch.samples[row]].below(item_count_);
      prefetch(&pairs_[2 * events[row]]);
    }
    for (int64_t row = 0; row < rows; ++row) {
      users[row] = pairs_[2 * events[row]];
      probes[row] = FilterProbe::of(users[row], items[row], std::ssize(filter_));
      prefetch(&filter_[probes[row].word]);
    }
    for (int64_t row = 0; row < rows; ++row) {
      const FilterProbe probe = probes[row];
      if (batch.labels[row] == 1) {
        items[row] = pairs_[2 * events[row] + 1];
      } else if ((filter_[probe.word] & probe.bits) == probe.bits) {
        items[row] = unseen_item(users[row], items[row], random[batch.samples[row]][0]);
      }
    }
  }

  // `drawn` if the user has not seen it, or else a second draw among the unseen items alone.
  // Either way each unseen item is as likely, and the cost is bounded.
  int64_t unseen_item(int64_t user, int64_t drawn, Random random) const {
    const int64_t count = offsets_[user + 1] - offsets_[user];
    const auto seen = [&](int64_t index) { return pairs_[2 * (offsets_[user] + index) + 1]; };
    const auto indexes = std::views::iota(int64_t{0}, count);
    if (!std::ranges::binary_search(indexes, drawn, {}, seen)) return drawn;
    const int64_t nth = random.below(item_count_ - count);
    const auto first_above =
        std::ranges::partition_point(indexes, [&](int64_t i) { return seen(i) - i <= nth; });
    return nth + static_cast<int64_t>(first_above - indexes.begin());
  }

  const Arrays& arrays_;
  std::span<const int32_t> pairs_;    // {events, 2}: user and item, sorted
  std::span<const int64_t> offsets_;  // of each user's first pair
  std::span<const uint64_t> filter_;
  int64_t item_count_;
  int64_t per_event_;
};

}  // namespace

std::unique_ptr<Dataset> open_interactions(const Arrays& arrays, int64_t negatives) {
  return std::make_unique<InteractionSet>(arrays, negatives);
}

void declare_negatives(Options& options, int64_t& negatives) {
  options.add("negatives", negatives, "Fresh negative items an epoch, for each event.",
              {.min = 1, .max = 1000});
}

}  // namespace disttrain
