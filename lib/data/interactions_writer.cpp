#include <algorithm>
#include <utility>

#include "core/text.h"
#include "data/interactions.h"
#include "data/pair_filter.h"

namespace disttrain {
namespace {

// The filled start of some scratch memory.
class Filling {
 public:
  Filling(ArrayWriter& arrays, int64_t capacity) : room_(arrays.scratch<int32_t>(capacity)) {}

  void add(int64_t value) { room_[size_++] = static_cast<int32_t>(value); }
  int64_t size() const { return size_; }
  std::span<int32_t> values() const { return room_.first(size_); }

 private:
  std::span<int32_t> room_;
  int64_t size_ = 0;
};

// Splits events by the leave-one-out protocol, one user at a time.
class Splitter {
 public:
  Splitter(const Interactions& data, const Holdout& holdout, ArrayWriter& arrays)
      : data_(data),
        choice_(holdout.validation),
        random_(holdout.seed),
        taken_(data.item_count, -1),
        pairs_(arrays, 2 * std::ssize(data.events)),
        held_(arrays, std::ssize(data.events) + std::ssize(data.published)),
        validation_(arrays,
                    (choice_.is_default() ? 0 : data.user_count) * (1 + ranking_candidates)),
        test_(arrays, data.user_count * (1 + ranking_candidates)) {}

  void add_user(int32_t user, const PublishedTest* published, bool validates) {
    own_ = distinct_items(user);
    std::vector<Event> train = own_;
    if (published != nullptr) {
      std::erase_if(train, [&](const Event& event) { return event.item == published->item; });
      if (train.size() == own_.size()) own_.push_back({user, published->item, 0});
      add_candidates(test_, {user, published->item, 0}, published->negatives);
    }
    const auto tail = std::ranges::partition(train, std::logical_not(), &Event::is_validation);
    std::vector<Event> later(tail.begin(), tail.end());
    train.erase(tail.begin(), tail.end());

    // Under a time cut the test item must come from the future too.
    std::vector<Event>& latest = choice_.time.empty() ? train : later;
    if (data_.published.empty() && latest.size() > 1 && !train.empty()) {
      add_candidates(test_, take(latest, /*last=*/true));
    }
    if (!later.empty() && !train.empty()) {
      add_candidates(validation_, take(later, /*last=*/false));
    } else if (validates && train.size() > 1) {
      add_candidates(validation_, take(train, /*last=*/true));
    }
    unused_ += std::ssize(later);
    add_training(user, train);
  }

  void write(ArrayWriter& arrays) {
    remark(arrays);
    arrays.add("filter", filter(arrays));
    arrays.add("pairs", pairs_.values());
    arrays.add("offsets", std::move(offsets_));
    arrays.add(split_array(Split::validation), (choice_.is_test() ? test_ : validation_).values());
    arrays.add(split_array(Split::test), test_.values());
    if (!data_.avoids_held_out) return;
    arrays.add("held", held_.values());
    arrays.add("held_offsets", std::move(held_offsets_));
  }

 private:
  // Each with its latest time. An item that the user has in training is not held out again.
  std::vector<Event> distinct_items(int32_t user) const {
    const auto found = std::ranges::equal_range(data_.events, user, {}, &Event::user);
    std::vector<Event> own(found.begin(), found.end());
    std::ranges::sort(own, std::greater(),
                      [](const Event& e) { return std::tuple(e.item, !e.is_validation, e.time); });
    own.erase(std::ranges::unique(own, {}, &Event::item).begin(), own.end());
    return own;
  }

  // Removes the last or first event. A hash breaks ties, since ids follow popularity.
  Event take(std::vector<Event>& events, bool last) const {
    const Random ties = random_["ties"][events[0].user];
    const auto [first, latest] = std::ranges::minmax_element(
        events, {}, [&](const Event& e) { return std::pair(e.time, ties[e.item].bits()); });
    const Event taken = std::exchange(last ? *latest : *first, events.back());
    events.pop_back();
    return taken;
  }

  void add_training(int32_t user, std::vector<Event>& train) {
    std::ranges::sort(train, {}, &Event::item);
    for (const Event& event : train) {
      pairs_.add(user);
      pairs_.add(event.item);
    }
    offsets_.push_back(pairs_.size() / 2);
    if (!data_.avoids_held_out) return;
    std::ranges::sort(own_, {}, &Event::item);
    for (const Event& event : own_) {
      if (!std::ranges::binary_search(train, event.item, {}, &Event::item)) held_.add(event.item);
    }
    held_offsets_.push_back(held_.size());
  }

  // The held-out item and distinct negatives, none of them the user's own.
  void add_candidates(Filling& out, const Event& held, std::span<const int32_t> published = {}) {
    const int64_t mark = ++marks_;
    int64_t unseen = std::ssize(taken_);
    const auto claim = [&](int64_t item) {
      const bool fresh = std::exchange(taken_[item], mark) != mark;
      unseen -= static_cast<int64_t>(fresh);
      return fresh;
    };
    for (const Event& event : own_) claim(event.item);

    const int64_t end = out.size() + 1 + ranking_candidates;
    out.add(held.user);
    out.add(held.item);
    for (const int32_t item : published) claim(item) ? out.add(item) : void(++replaced_);
    const Random random = random_["candidates"][held.user][held.item];
    for (int64_t draw = 0; out.size() < end && unseen > 0; ++draw) {
      const int64_t item = random[draw].below(std::ssize(taken_));
      if (claim(item)) out.add(item);
    }
    if (out.size() < end) ++short_lists_;
    while (out.size() < end) out.add(-1);
  }

  std::span<uint64_t> filter(ArrayWriter& arrays) const {
    const auto words = arrays.scratch<uint64_t>(pairs_.size() / 8 + 1);  // 16 bits a pair
    const auto enter = [&](int64_t user, int64_t item) {
      const FilterProbe probe = FilterProbe::of(user, item, std::ssize(words));
      words[probe.word] |= probe.bits;
    };
    const std::span<const int32_t> pairs = pairs_.values();
    for (size_t at = 0; at < pairs.size(); at += 2) enter(pairs[at], pairs[at + 1]);
    for (int64_t user = 0; user + 1 < std::ssize(held_offsets_); ++user) {
      const Range own{held_offsets_[user], held_offsets_[user + 1]};
      for (const int32_t item : own.of(held_.values())) enter(user, item);
    }
    return words;
  }

  void remark(ArrayWriter& arrays) const {
    if (replaced_ > 0) {
      arrays.note(fmt::format(
          "Drew {} of the published negatives again: each was a repeat or the user's own item",
          with_commas(replaced_)));
    }
    if (unused_ > 0) {
      arrays.note(
          fmt::format("{} held out but not scored: a user has one validation item, and "
                      "one with no training event has none",
                      counted(unused_, "event")));
    }
    if (short_lists_ > 0) {
      arrays.warn(fmt::format(
          "{} held-out items are ranked among fewer than 99 negatives: no more are unseen",
          with_commas(short_lists_)));
    }
  }

  const Interactions& data_;
  const Validation& choice_;
  Random random_;
  std::vector<Event> own_;      // the present user's
  std::vector<int64_t> taken_;  // for each item, the last mark that took it
  int64_t marks_ = 0;

  Filling pairs_;
  Filling held_;
  Filling validation_;
  Filling test_;
  std::vector<int64_t> offsets_{0};
  std::vector<int64_t> held_offsets_{0};
  int64_t replaced_ = 0;
  int64_t short_lists_ = 0;
  int64_t unused_ = 0;
};

}  // namespace

void write_interactions(const Interactions& interactions, const Holdout& holdout,
                        ArrayWriter& arrays) {
  if (!std::ranges::is_sorted(interactions.events, {}, &Event::user)) {
    std::ranges::sort(interactions.events, {}, &Event::user);
  }
  std::vector<const PublishedTest*> tests(interactions.user_count);
  for (const PublishedTest& test : interactions.published) tests[test.user] = &test;

  // A bare share is one of users. The test part is their own latest items.
  std::vector<Split> users(interactions.user_count, Split::train);
  if (!holdout.validation.is_auto() && holdout.validation.column().empty()) holdout.draw(users);

  Splitter splitter(interactions, holdout, arrays);
  for (int32_t user = 0; user < interactions.user_count; ++user) {
    splitter.add_user(user, tests[user], users[user] == Split::validation);
  }
  splitter.write(arrays);
}

}  // namespace disttrain
