#include "features/look_alikes.h"

#include <map>

#include "core/text.h"

namespace disttrain {
namespace {

constexpr int32_t few = 1000;

std::string looks_of(std::string_view value) {
  return fold_text(value.substr(0, value.find_last_not_of('.') + 1));
}

bool is_digits(std::string_view value) {
  return value.find_first_not_of("0123456789") == std::string_view::npos;
}

// Of a vocabulary whose numbers all have one width, and some a leading zero; or else 0.
size_t padded_width(const StringIndex& known) {
  size_t width = 0;
  bool is_padded = false;
  for (int32_t number = 0; number < known.size(); ++number) {
    const std::string_view value = known[number];
    if (value.empty() || !is_digits(value)) continue;
    if (width > 0 && value.size() != width) return 0;
    width = value.size();
    is_padded = is_padded || (width > 1 && value[0] == '0');
  }
  return is_padded ? width : 0;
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

LookAlikes::LookAlikes(const StringIndex& known) {
  for (int32_t number = 0; known.size() <= few && number < known.size(); ++number) {
    const auto [place, is_new] = numbers_.emplace(looks_of(known[number]), number);
    if (!is_new) place->second = -1;
  }
}

int32_t LookAlikes::find(std::string_view value) const {
  const auto found = empty() ? numbers_.end() : numbers_.find(looks_of(value));
  return found == numbers_.end() ? -1 : found->second;
}

void check_look_alikes(const Feature& feature, const Table& table, std::vector<Remark>& remarks) {
  const StringIndex& known = feature.vocabulary;
  if (feature.kind != Feature::Kind::category) return;
  const size_t width = padded_width(known);
  const LookAlikes twins(known);
  bool may_remark = !twins.empty();
  for (const Table::Block& block : table.blocks()) {
    if (!may_remark && width == 0) return;
    const Cells cells = table.read(block, feature.column);
    for (int32_t code = 1; code < cells.distinct(); ++code) {
      const std::string_view value = plain_id(cells.text(code));
      if (known.find(value) >= 0 || cells.is_missing(code)) continue;
      if (const std::string padded = fmt::format("{:0>{}}", value, width);
          is_digits(value) && known.find(padded) >= 0) {
        cells.fail(code, fmt::format("has lost the leading zeros of {}: export the column as text",
                                     excerpt(padded)));
      }
      const int32_t twin = may_remark ? twins.find(value) : -1;
      if (twin < 0) continue;
      remarks.push_back(
          {false, fmt::format("{} is read as {}", cells.where(code), excerpt(known[twin]))});
      may_remark = false;
    }
  }
}

}  // namespace disttrain
