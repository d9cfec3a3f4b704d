#include "features/look_alikes.h"

#include <map>

#include "core/text.h"

namespace disttrain {
namespace {

constexpr int32_t few = 1000;

std::string looks_of(std::string_view value) {
  return fold_text(value.substr(0, value.find_last_not_of('.') + 1));
}

}  // namespace

void warn_of_look_alikes(const Feature& feature, const StringIndex& found,
                         std::vector<Remark>& remarks) {
  std::map<std::string, std::string_view> spellings;
  for (int32_t number = 0; found.size() <= few && number < found.size(); ++number) {
    const auto [known, is_new] = spellings.emplace(looks_of(found[number]), found[number]);
    if (is_new) continue;
    return remarks.push_back(
        {true, fmt::format("{} has both {} and {}, which count as different values", feature.column,
                           excerpt(known->second), excerpt(found[number]))});
  }
}

void warn_of_look_alikes(const Feature& feature, const Table& table, std::vector<Remark>& remarks) {
  const StringIndex& known = feature.vocabulary;
  if (feature.kind != Feature::Kind::category || known.size() == 0 || known.size() > few) return;
  std::map<std::string, std::string_view> spellings;
  for (int32_t number = 0; number < known.size(); ++number)
    spellings.emplace(looks_of(known[number]), known[number]);
  for (const Table::Block& block : table.blocks()) {
    const Cells cells = table.read(block, feature.column);
    for (int32_t code = 1; code < cells.distinct(); ++code) {
      const std::string_view value = plain_id(cells.text(code));
      if (known.find(value) >= 0 || cells.is_missing(code)) continue;
      const auto twin = spellings.find(looks_of(value));
      if (twin == spellings.end()) continue;
      return remarks.push_back({true, fmt::format("{} counts as unseen, though the model knows {}",
                                                  cells.where(code), excerpt(twin->second))});
    }
  }
}

}  // namespace disttrain
