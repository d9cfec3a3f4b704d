#pragma once

#include <memory>

#include "data/dataset.h"
#include "data/holdout.h"

// Users' events on items, for recommenders that learn from implicit feedback. Users and items are
// numbered from 0.
namespace disttrain {

struct Event {
  int32_t user;
  int32_t item;
  double time;
  bool is_validation = false;  // by the user's time cut, groups or file
};

// A user's held-out item, from a split that came with the data.
struct PublishedTest {
  int32_t user;
  int32_t item;
  std::vector<int32_t> negatives{};
};

struct Interactions {
  std::span<Event> events;
  int64_t user_count;
  int64_t item_count;
  std::vector<PublishedTest> published{};  // if empty, each user's latest item is held out
  bool avoids_held_out = false;            // whether training negatives do
};

// The caller adds the lists of user and item ids. If those are longer than the counts here, it also
// adds `user_rows` and `item_rows`: the place of each number in them.
void write_interactions(const Interactions& interactions, const Holdout& holdout,
                        ArrayWriter& arrays);

struct RankingOptions {
  int64_t negatives = 4;
  bool rank_all_items = false;

  void declare(Options& options);
  static Words names() { return {"negatives", "rank_all_items"}; }
};

// An epoch has each training event once, and `negatives` fresh negatives for each.
std::unique_ptr<Dataset> open_interactions(const Arrays& arrays, const RankingOptions& options);

}  // namespace disttrain
