#include "data/interactions.h"

#include <algorithm>
#include <ranges>

#include "core/simd.h"
#include "data/id_list.h"
#include "data/pair_filter.h"
#include "data/seen_items.h"

namespace disttrain {
namespace {

class InteractionSet : public Dataset {
 public:
  InteractionSet(const Arrays& arrays, const RankingOptions& options)
      : arrays_(arrays),
        pairs_(arrays.get<int32_t>("pairs")),
        offsets_(arrays.get<int64_t>("offsets")),
        held_(arrays.get_or_none<int32_t>("held")),
        held_offsets_(arrays.get_or_none<int64_t>("held_offsets")),
        filter_(arrays.get<uint64_t>("filter")),
        rows_{arrays.get_or_none<int32_t>("user_rows"), arrays.get_or_none<int32_t>("item_rows")},
        item_count_(rows_[1].empty() ? count_ids(arrays, "item") : std::ssize(rows_[1])),
        per_event_(1 + options.negatives),
        ranks_all_(options.rank_all_items) {}

  Signature signature() const override {
    return {.inputs = {{.name = "user", .vocabulary = count_ids(arrays_, "user")},
                       {.name = "item", .vocabulary = count_ids(arrays_, "item")}},
            .task = Task::ranking,
            .ranked_items = ranks_all_ ? item_count_ : 0};
  }

  int64_t size(Split split) const override {
    if (split == Split::train) return std::ssize(pairs_) / 2 * per_event_;
    return std::ssize(candidates_of(split)) / (1 + ranking_candidates);
  }

  void fill(const BatchRequest& request, Batch& batch) const override {
    batch.inputs.resize(2);
    request.split == Split::train ? fill_training(request, batch) : fill_lists(request, batch);
    for (const int input : {0, 1}) {
      if (rows_.at(input).empty()) continue;
      for (int64_t& id : batch.inputs[input].ids) id = rows_.at(input)[id];
    }
  }

  void remember(ArrayWriter& arrays) const override {
    const int64_t user_rows = count_ids(arrays_, "user");
    std::vector<int32_t> users(user_rows, -1);  // today's number for each row
    for (int32_t user = 0; user + 1 < std::ssize(offsets_); ++user)
      users[rows_[0].empty() ? user : rows_[0][user]] = user;
    const auto list = [&](int64_t row, std::vector<int32_t>& items) {
      if (users[row] < 0) return;
      list_items(users[row], items);
      for (int32_t& item : items) item = rows_[1].empty() ? item : rows_[1][item];
    };
    SeenItems::write(user_rows, count_ids(arrays_, "item"), list, arrays);
  }

 private:
  // {users, 1 + candidates}: the user, the true item, then negatives, padded with -1.
  std::span<const int32_t> candidates_of(Split split) const {
    return arrays_.get<int32_t>(split_array(split));
  }

  // Both are sorted.
  auto trained_items(int64_t user) const {
    return std::views::iota(offsets_[user], offsets_[user + 1]) |
           std::views::transform([this](int64_t event) { return pairs_[2 * event + 1]; });
  }
  std::span<const int32_t> held_items(int64_t user) const {
    return held_.empty() ? held_ : Range{held_offsets_[user], held_offsets_[user + 1]}.of(held_);
  }

  void list_items(int32_t user, std::vector<int32_t>& items) const {
    std::ranges::copy(trained_items(user), std::back_inserter(items));
    std::ranges::copy(held_items(user), std::back_inserter(items));
    for (const Split split : {Split::validation, Split::test}) {
      const int32_t* records = candidates_of(split).data();
      const auto user_of = [&](int64_t list) { return records[list * (1 + ranking_candidates)]; };
      for (const int64_t list :
           std::ranges::equal_range(std::views::iota(int64_t{0}, size(split)), user, {}, user_of)) {
        items.push_back(records[list * (1 + ranking_candidates) + 1]);
      }
    }
  }

  static void resize(Batch& batch, int64_t rows) {
    batch.samples.resize(rows);
    batch.labels.resize(rows);
    for (Column& column : batch.inputs) column.ids.resize(rows);
  }

  void fill_lists(const BatchRequest& request, Batch& batch) const {
    const Range lists = request.share();
    const int64_t length = request.all_items ? 1 + item_count_ : ranking_candidates;
    resize(batch, lists.size() * length);
    for (int64_t list = lists.begin, row = 0; list < lists.end; ++list) {
      const int32_t* record = &candidates_of(request.split)[list * (1 + ranking_candidates)];
      const int32_t user = record[0];
      float* labels = &batch.labels[row];
      for (int64_t place = 0; place < length; ++place, ++row) {
        const int64_t item = request.all_items && place > 0 ? place - 1 : record[1 + place];
        batch.samples[row] = list * length + place;
        batch.inputs[0].ids[row] = user;
        batch.inputs[1].ids[row] = std::max<int64_t>(item, 0);
        labels[place] = item < 0 ? no_label : static_cast<float>(place == 0);
      }
      if (!request.all_items) continue;
      labels[1 + record[1]] = no_label;
      for (const int32_t item : trained_items(user)) labels[1 + item] = no_label;
      for (const int32_t item : held_items(user)) labels[1 + item] = no_label;
    }
  }

  // Each pass asks for the memory that the next one reads, so that the misses overlap.
  void fill_training(const BatchRequest& request, Batch& batch) const {
    request.samples_at(request.share(), size(Split::train), batch.samples);
    const int64_t rows = batch.rows();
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
        const int64_t item = unseen_item(users[row], items[row], random[batch.samples[row]][0]);
        if (item < 0) batch.labels[row] = no_label;
        items[row] = std::max<int64_t>(item, 0);
      }
    }
  }

  // `drawn` if it is not the user's, or else a second draw among the other items alone. Either way
  // each is as likely, and the cost is bounded. -1 if the user has every item.
  int64_t unseen_item(int64_t user, int64_t drawn, Random random) const {
    const auto trained = trained_items(user);
    const std::span<const int32_t> held = held_items(user);
    if (!std::ranges::binary_search(trained, drawn) && !std::ranges::binary_search(held, drawn)) {
      return drawn;
    }
    const auto count = static_cast<int64_t>(trained.size());
    const int64_t unseen = item_count_ - count - std::ssize(held);
    if (unseen == 0) return -1;
    int64_t nth = random.below(unseen);  // becomes a place among the items not trained on
    for (const int32_t item : held) {
      if (nth >= item - (std::ranges::lower_bound(trained, item) - trained.begin())) ++nth;
    }
    const auto indexes = std::views::iota(int64_t{0}, count);
    const auto first_above =
        std::ranges::partition_point(indexes, [&](int64_t i) { return trained[i] - i <= nth; });
    return nth + static_cast<int64_t>(first_above - indexes.begin());
  }

  const Arrays& arrays_;
  std::span<const int32_t> pairs_;    // {events, 2}: user and item, sorted
  std::span<const int64_t> offsets_;  // of each user's first pair
  std::span<const int32_t> held_;
  std::span<const int64_t> held_offsets_;
  std::span<const uint64_t> filter_;
  std::array<std::span<const int32_t>, 2> rows_;
  int64_t item_count_;
  int64_t per_event_;
  bool ranks_all_;
};

}  // namespace

void RankingOptions::declare(Options& options) {
  options.add("negatives", negatives, "Fresh negative items an epoch, for each event.",
              {.min = 1, .max = 1000});
  options.add("rank_all_items", rank_all_items,
              "Also ranks each held-out item among all items that are not the user's, as "
              "`all_hr@10` and `all_ndcg@10`.");
}

std::unique_ptr<Dataset> open_interactions(const Arrays& arrays, const RankingOptions& options) {
  return std::make_unique<InteractionSet>(arrays, options);
}

}  // namespace disttrain
