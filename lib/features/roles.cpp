#include "features/roles.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/text.h"

namespace disttrain {
namespace {

// HyperLogLog: nearly exact for small counts, and within about 2% for large ones.
class DistinctCounter {
 public:
  void add(std::string_view text) {
    const uint64_t hash = Checksum::hash(text);
    uint8_t& longest = runs_[hash % runs_.size()];
    longest = std::max(longest, static_cast<uint8_t>(std::countl_zero(hash) + 1));
  }

  double estimate() const {
    const auto size = static_cast<double>(runs_.size());
    const auto empty = static_cast<double>(std::ranges::count(runs_, 0));
    double sum = 0;
    for (const int run : runs_) sum += std::ldexp(1.0, -run);
    const double raw = 0.7211 * size * size / sum;
    return raw <= 2.5 * size && empty > 0 ? size * std::log(size / empty) : raw;
  }

 private:
  std::array<uint8_t, 4096> runs_{};
};

// How many of a column's cells are of one kind.
struct Evidence {
  int64_t count = 0;
  std::string first_exception{};
  Words exceptions{};  // distinct, up to one more than a few

  static constexpr size_t few = 10;

  void add(bool holds, const Cells& cells, int32_t code, int64_t rows) {
    count += holds ? rows : 0;
    if (holds || exceptions.size() > few || std::ranges::count(exceptions, cells.text(code)) > 0)
      return;
    if (exceptions.empty()) first_exception = cells.where(code);
    exceptions.emplace_back(cells.text(code));
  }
};

struct Profile {
  int64_t present = 0;
  int64_t absent = 0;
  Evidence numbers;
  Evidence dates;
  int64_t lists = 0;
  bool all_digits = true;
  bool has_exact_digits = false;  // a leading zero, or more digits than a double keeps
  DistinctCounter distinct;
  std::optional<std::string> only_value;
  bool varies = false;

  void add(const Cells& cells, int32_t code, int64_t rows) {
    const std::string_view text = plain_id(cells.text(code));
    if (cells.is_missing(code, /*among_numbers=*/true)) {
      absent += rows;
      return;
    }
    present += rows;
    distinct.add(text);
    if (!only_value) only_value = text;
    varies = varies || text != *only_value;
    const bool is_number = read_number(text).any();
    numbers.add(is_number, cells, code, rows);
    dates.add(!is_number && read_date(text).any(), cells, code, rows);
    const bool is_list = text.starts_with(list_mark) || text.find('|') != std::string_view::npos ||
                         (text.starts_with('[') && text.ends_with(']'));
    lists += is_list ? rows : 0;
    const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
    const bool is_whole =
        is_number && digits.find_first_not_of("0123456789") == std::string_view::npos;
    all_digits = all_digits && (is_whole || is_rounded_id(text));
    has_exact_digits =
        has_exact_digits ||
        (is_whole && (digits.size() > 15 || (digits.size() > 1 && digits[0] == '0')));
  }

  bool is_nearly_unique() const {
    return present >= 10 && distinct.estimate() >= 0.9 * static_cast<double>(present);
  }
};

bool is_named_like_an_id(const std::string& column) {
  const auto ends_with_any = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(endings, [&](auto ending) { return column.ends_with(ending); });
  };
  if (ends_with_any({"zip", "code"})) return true;
  const std::string word = column.substr(column.rfind('_') + 1);
  return column.ends_with("id") &&
         std::ranges::count(std::array{"bid", "mid", "aid", "grid", "valid", "void"}, word) == 0 &&
         !ends_with_any({"paid", "acid", "solid", "humid", "liquid", "fluid", "lipid", "thyroid",
                         "steroid", "opioid", "centroid"});
}

bool is_named_like_a_row_number(const std::string& column) {
  return column == "column_1" || column == "index" || column.starts_with("unnamed") ||
         column.starts_with("__index_level");
}

// A column that is numbers or dates but for a tenth of its cells, or but for a few words, has a
// fault, unless it has so few values that they do as well as categories.
std::string doubt(const Profile& profile, const Evidence& evidence, const char* kind) {
  const size_t words = evidence.exceptions.size();
  const double values = profile.distinct.estimate();
  if (((10 * evidence.count >= 9 * profile.present || words <= 2) && values > 10.5) ||
      (words <= Evidence::few && values > 50.5)) {
    throw InputError(
        "{} is not a {}, though most of the column's values are. Correct it, list it in "
        "dataset.missing, or "
        "name the column in dataset.categorical",
        evidence.first_exception, kind);
  }
  if (2 * evidence.count < profile.present) return "";
  return fmt::format("{} is not a {}, so the column is taken as categories",
                     evidence.first_exception, kind);
}

InferredRole role_of(const Profile& profile, const std::string& column) {
  if (profile.present == 0) return {Role::ignored, "empty"};
  if (!profile.varies && profile.absent == 0 && profile.lists == 0)
    return {Role::ignored, "constant"};
  if (profile.dates.count == profile.present) return {Role::date};
  if (profile.numbers.count == profile.present) {
    if (!profile.all_digits) return {Role::numeric};
    if (is_named_like_a_row_number(column) && profile.is_nearly_unique())
      return {Role::ignored, "row numbers"};
    if (!profile.has_exact_digits && !is_named_like_an_id(column)) return {Role::numeric};
  }
  if (50 * profile.lists >= profile.present) return {Role::multi_valued};
  InferredRole found{Role::categorical};
  if (profile.numbers.count < profile.present) {
    found.warning =
        doubt(profile, profile.numbers, "number") + doubt(profile, profile.dates, "date");
  }
  if (profile.is_nearly_unique()) found = {Role::ignored, "nearly unique", found.warning};
  return found;
}

}  // namespace

InferredRole infer_role(const TrainingRows& rows, const std::string& column,
                        const std::vector<Role>& likely) {
  if (likely.size() == 1) return {likely[0]};
  Profile profile;
  rows.for_each_value(column, [&](const Cells& cells, int32_t code, int64_t count) {
    profile.add(cells, code, count);
  });
  if (likely.empty()) return role_of(profile, column);
  return {profile.lists > 0 && std::ranges::count(likely, Role::multi_valued) > 0
              ? Role::multi_valued
              : likely[0]};
}

}  // namespace disttrain
