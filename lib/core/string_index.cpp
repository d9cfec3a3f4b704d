#include "core/string_index.h"

#include <limits>
#include <utility>

#include "core/error.h"

namespace disttrain {

int32_t StringIndex::insert(Slot& slot, uint64_t key, std::string_view text) {
  const int32_t number = size();
  if (number == std::numeric_limits<int32_t>::max() - 16) {
    throw InputError("a column has more than the limit of 2 billion distinct values");
  }
  slot = {key, number};
  text_ += text;
  starts_.push_back(std::ssize(text_));
  if (2 * starts_.size() <= slots_.size()) return number;

  const int doublings = slots_.size() < 1 << 14 ? 2 : 1;  // small tables are many, and cheap
  shift_ -= doublings;
  for (const Slot& moved : std::exchange(slots_, std::vector<Slot>(slots_.size() << doublings))) {
    if (moved.number < 0) continue;
    size_t at = home_of(moved.key);
    while (slots_[at].number >= 0) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = moved;
  }
  return number;
}

}  // namespace disttrain
