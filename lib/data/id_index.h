#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace disttrain {

// Numbers the data's own ids 0, 1, 2, ... in ascending order, so that the order of a file's lines
// changes nothing.
class IdIndex {
 public:
  void add(int64_t id) { numbers_.try_emplace(id); }

  // Call after the last `add`. Returns the ids, by number.
  std::vector<int64_t> finish() {
    std::vector<int64_t> ids;
    ids.reserve(numbers_.size());
    for (const auto& [id, number] : numbers_) ids.push_back(id);
    std::ranges::sort(ids);
    for (size_t number = 0; number < ids.size(); ++number) {
      numbers_[ids[number]] = static_cast<int32_t>(number);
    }
    return ids;
  }

  int32_t operator[](int64_t id) const { return numbers_.at(id); }

 private:
  std::unordered_map<int64_t, int32_t> numbers_;
};

}  // namespace disttrain
