#include <algorithm>
#include <numeric>

#include "core/log.h"
#include "core/text.h"
#include "data/id_index.h"
#include "data/interactions.h"
#include "data/pair_filter.h"

namespace disttrain {
namespace {

// Splits events by the leave-one-out protocol. Users and items are row numbers here.
class Splitter {
 public:
  Splitter(std::vector<Event> events, std::vector<int64_t> user_ids, int64_t item_count,
           Random random)
      : events_(std::move(events)),
        user_ids_(std::move(user_ids)),
        taken_(item_count, -1),
        random_(random) {}

  void split(const std::vector<PublishedTest>& published, const Holdout& holdout) {
    std::vector<const PublishedTest*> test_of(user_ids_.size());
    for (const PublishedTest& test : published) {
      if (std::exchange(test_of[test.user], &test) != nullptr) {
        throw InputError("user {} has two test items", user_ids_[test.user]);
      }
    }
    const std::vector<bool> validates = holdout.choose(std::ssize(user_ids_), false);
    const auto by_user = [](const Event& event) { return event.user; };
    if (!std::ranges::is_sorted(events_, {}, by_user)) std::ranges::sort(events_, {}, by_user);
    for (int64_t user = 0; user < std::ssize(user_ids_); ++user) {
      own_ = history(user);
      std::vector<Event> train = own_;
      if (const PublishedTest* test = test_of[user]) {
        std::erase_if(train, [&](const Event& event) { return event.item == test->item; });
        own_.push_back({user, test->item, 0});
        add_candidates(test_, own_.back(), test->negatives);
      } else if (published.empty() && train.size() > 1) {
        add_candidates(test_, train.back(), {});
        train.pop_back();
      }
      if (validates[user] && train.size() > 1) {
        add_candidates(validation_, train.back(), {});
        train.pop_back();
      }
      add_training(user, train);
    }
    if (holdout.is_test()) validation_ = test_;
  }

  void write(ArrayWriter& arrays) {
    if (replaced_ > 0) {
      log::info(
          "Drew {} of the published negatives again: each was a repeat or the user's own item",
          with_commas(replaced_));
    }
    if (short_lists_ > 0) {
      log::warning("{} held-out items are ranked among fewer than 99 negatives: no more are unseen",
                   with_commas(short_lists_));
    }
    std::vector<uint64_t> filter(pairs_.size() / 8 + 1);  // 16 bits a pair
    for (size_t at = 0; at < pairs_.size(); at += 2) {
      const FilterProbe probe = FilterProbe::of(pairs_[at], pairs_[at + 1], std::ssize(filter));
      filter[probe.word] |= probe.bits;
    }
    arrays.add("filter", std::move(filter));
    arrays.add("pairs", std::move(pairs_));
    arrays.add("offsets", std::move(offsets_));
    arrays.add(split_array(Split::validation), std::move(validation_));
    arrays.add(split_array(Split::test), std::move(test_));
    arrays.add("fitted.user_ids", std::move(user_ids_));
  }

 private:
  // The user's distinct items, latest last. A hash breaks ties, since ids follow popularity.
  std::vector<Event> history(int64_t user) {
    const auto found = std::ranges::equal_range(events_, user, {}, &Event::user);
    std::vector<Event> own(found.begin(), found.end());
    std::ranges::sort(own, std::greater(),
                      [](const Event& e) { return std::pair(e.item, e.time); });
    own.erase(std::ranges::unique(own, {}, &Event::item).begin(), own.end());
    const Random ties = random_["ties"][user];
    const auto earlier = [&](const Event& a, const Event& b) {
      return a.time != b.time ? a.time < b.time : ties[a.item].bits() < ties[b.item].bits();
    };
    // Only the last two are ever held out.
    for (auto end = own.end(); end != own.begin() && own.end() - end < 2; --end) {
      std::iter_swap(std::max_element(own.begin(), end, earlier), end - 1);
    }
    return own;
  }

  void add_training(int64_t user, std::vector<Event>& train) {
    if (train.size() == taken_.size()) {
      throw InputError("user {} has every item, so no negative can be drawn", user_ids_[user]);
    }
    std::ranges::sort(train, {}, &Event::item);
    for (const Event& event : train) {
      pairs_.insert(pairs_.end(), {static_cast<int32_t>(user), static_cast<int32_t>(event.item)});
    }
    offsets_.push_back(std::ssize(pairs_) / 2);
  }

  // The held-out item and distinct negatives, none of them the user's own.
  void add_candidates(std::vector<int32_t>& out, const Event& held,
                      const std::vector<int64_t>& published) {
    const int64_t mark = ++marks_;
    int64_t unseen = std::ssize(taken_);
    const auto take = [&](int64_t item) {
      const bool fresh = std::exchange(taken_[item], mark) != mark;
      unseen -= static_cast<int64_t>(fresh);
      return fresh;
    };
    for (const Event& event : own_) take(event.item);
    const size_t end = out.size() + 1 + ranking_candidates;
    out.insert(out.end(), {static_cast<int32_t>(held.user), static_cast<int32_t>(held.item)});
    for (const int64_t item : published) {
      if (take(item))
        out.push_back(static_cast<int32_t>(item));
      else
        ++replaced_;
    }
    const Random random = random_["candidates"][held.user][held.item];
    for (int64_t draw = 0; out.size() < end && unseen > 0; ++draw) {
      const int64_t item = random[draw].below(std::ssize(taken_));
      if (take(item)) out.push_back(static_cast<int32_t>(item));
    }
    if (out.size() < end) ++short_lists_;
    out.resize(end, -1);
  }

  std::vector<Event> events_;
  std::vector<int64_t> user_ids_;
  std::vector<Event> own_;      // the present user's
  std::vector<int64_t> taken_;  // for each item, the last mark that took it
  int64_t marks_ = 0;
  Random random_;
  std::vector<int32_t> pairs_;
  std::vector<int64_t> offsets_{0};
  std::vector<int32_t> validation_;
  std::vector<int32_t> test_;
  int64_t replaced_ = 0;
  int64_t short_lists_ = 0;
};

// Calls visit(user_id) and visit_item(item_id) on every id in the data.
template <class VisitUser, class VisitItem>
void for_each_id(Interactions& data, const VisitUser& visit_user, const VisitItem& visit_item) {
  for (Event& event : data.events) {
    visit_user(event.user);
    visit_item(event.item);
  }
  for (PublishedTest& test : data.published) {
    visit_user(test.user);
    visit_item(test.item);
    for (int64_t& item : test.negatives) visit_item(item);
  }
}

}  // namespace

void write_interactions(Interactions interactions, const Holdout& holdout, ArrayWriter& arrays) {
  IdIndex users;
  IdIndex items;
  const bool numbered = interactions.item_count > 0;
  for_each_id(
      interactions, [&](int64_t id) { users.add(id); },
      [&](int64_t id) {
        if (!numbered) items.add(id);
      });
  std::vector<int64_t> user_ids = users.finish();
  std::vector<int64_t> item_ids =
      numbered ? std::vector<int64_t>(interactions.item_count) : items.finish();
  if (numbered) std::iota(item_ids.begin(), item_ids.end(), 0);
  for_each_id(
      interactions, [&](int64_t& id) { id = users[id]; },
      [&](int64_t& id) { id = numbered ? id : items[id]; });

  Splitter splitter(std::move(interactions.events), std::move(user_ids), std::ssize(item_ids),
                    Random(holdout.seed));
  splitter.split(interactions.published, holdout);
  splitter.write(arrays);
  arrays.add("fitted.item_ids", std::move(item_ids));
}

}  // namespace disttrain
