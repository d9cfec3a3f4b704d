#pragma once

#include "core/range.h"
#include "data/arrays.h"

namespace disttrain {

// Each user's items in all parts of a recommender's data, as rows of the model.
class SeenItems {
 public:
  explicit SeenItems(const Arrays& serving)
      : offsets_(serving.get<int64_t>("seen.offsets")),
        items_(serving.get<int32_t>("seen.items")),
        popular_(serving.get<int32_t>("popular")) {}

  // Ascending.
  std::span<const int32_t> of(int64_t user) const {
    return Range{offsets_[user], offsets_[user + 1]}.of(items_);
  }
  // All items, by how many users have them, most first.
  std::span<const int32_t> popular() const { return popular_; }

  // list(user, items) adds a user's items, in any order and with any repeats.
  static void write(int64_t users, int64_t items,
                    const std::function<void(int64_t, std::vector<int32_t>&)>& list,
                    ArrayWriter& arrays);

 private:
  std::span<const int64_t> offsets_;
  std::span<const int32_t> items_;
  std::span<const int32_t> popular_;
};

}  // namespace disttrain
