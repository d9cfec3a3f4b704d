#pragma once

#include <map>

#include "features/feature.h"

// Among few values, two that differ only in case, Unicode form or a final stop are likely one.
// Among many they are ids, which do differ so.
namespace disttrain {

// Within the values `found` in training.
void warn_of_look_alikes(const Feature& feature, const StringIndex& found,
                         std::vector<Remark>& remarks);

// Finds the known value that an unknown one is another spelling of.
class LookAlikes {
 public:
  explicit LookAlikes(const StringIndex& known);

  // Its number; or -1 if there is none, or several.
  int32_t find(std::string_view value) const;
  bool empty() const { return numbers_.empty(); }

 private:
  std::map<std::string, int32_t> numbers_;
};

// Says so if new data spells a fitted category in another way. A number that has lost its leading
// zeros is an error.
void check_look_alikes(const Feature& feature, const Table& table, std::vector<Remark>& remarks);

}  // namespace disttrain
