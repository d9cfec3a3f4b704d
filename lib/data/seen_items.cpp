#include "data/seen_items.h"

namespace disttrain {

void SeenItems::write(int64_t users, int64_t items,
                      const std::function<void(int64_t, std::vector<int32_t>&)>& list,
                      ArrayWriter& arrays) {
  const Spool<int32_t> all = arrays.spool<int32_t>("seen.items");
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> counts(items);
  std::vector<int32_t> own;
  std::vector<int32_t> unwritten;
  for (int64_t user = 0; user < users; ++user) {
    own.clear();
    list(user, own);
    std::ranges::stable_sort(own);  // which is the quicker on sorted runs
    own.erase(std::ranges::unique(own).begin(), own.end());
    for (const int32_t item : own) ++counts[item];
    offsets.push_back(offsets.back() + std::ssize(own));
    unwritten.insert(unwritten.end(), own.begin(), own.end());
    if (unwritten.size() > 1 << 16 || user + 1 == users) all.append(std::exchange(unwritten, {}));
  }
  std::vector<int32_t> popular(items);
  std::iota(popular.begin(), popular.end(), 0);
  std::ranges::stable_sort(popular, std::greater(), [&](int32_t item) { return counts[item]; });
  arrays.add("seen.offsets", std::move(offsets));
  arrays.add("popular", std::move(popular));
}

}  // namespace disttrain
