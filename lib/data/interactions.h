#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "data/dataset.h"
#include "data/holdout.h"

// Users' events on items, for recommenders that learn from implicit feedback.
namespace disttrain {

struct Event {
  int64_t user;
  int64_t item;
  int64_t time;
};

// A user's held-out item, from a split that came with the data.
struct PublishedTest {
  int64_t user;
  int64_t item;
  std::vector<int64_t> negatives{};
};

struct Interactions {
  std::vector<Event> events{};
  std::vector<PublishedTest> published{};  // if empty, each user's latest item is held out
  int64_t item_count = 0;                  // if above 0, items are 0 to this, seen or not
};

void write_interactions(Interactions interactions, const Holdout& holdout, ArrayWriter& arrays);

// An epoch has each training event once, and `negatives` fresh negatives for each.
std::unique_ptr<Dataset> open_interactions(const Arrays& arrays, int64_t negatives);

void declare_negatives(Options& options, int64_t& negatives);

}  // namespace disttrain
