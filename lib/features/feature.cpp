#include "features/feature.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/pipeline.h"
#include "core/text.h"
#include "data/id_list.h"
#include "features/hashing.h"
#include "features/look_alikes.h"
#include "features/words.h"

namespace disttrain {

NLOHMANN_JSON_SERIALIZE_ENUM(Feature::Kind, {{Feature::Kind::number, "number"},
                                             {Feature::Kind::absence, "absence"},
                                             {Feature::Kind::category, "category"},
                                             {Feature::Kind::bucket, "bucket"},
                                             {Feature::Kind::date_part, "date_part"},
                                             {Feature::Kind::cross, "cross"},
                                             {Feature::Kind::list, "list"},
                                             {Feature::Kind::text, "text"}})

namespace {

// Calls visit(name, member) for each member that is stored as it is.
template <class Self, class Visit>
void for_each_member(Self& feature, const Visit& visit) {
  visit("name", feature.name);
  visit("column", feature.column);
  visit("log", feature.log);
  visit("mean", feature.mean);
  visit("deviation", feature.deviation);
  visit("fill", feature.fill);
  visit("is_flag", feature.is_flag);
  visit("boundaries", feature.boundaries);
  visit("part", feature.part);
  visit("hash", feature.hash);
  visit("min_count", feature.min_count);
  visit("max_size", feature.max_size);
  visit("separator", feature.separator);
  visit("pooling", feature.pooling);
  visit("max_length", feature.max_length);
}

constexpr int32_t years = 256;

int64_t size_of_part(std::string_view part) {
  if (part == "year") return years;
  if (part == "month") return 12;
  if (part == "day") return 31;
  return part == "weekday" ? 7 : 24;
}

// From a typed file; as Python or JSON print one; or with a separator.
void for_each_item(std::string_view text, std::string_view separator,
                   const std::function<void(std::string_view)>& visit) {
  const bool bracketed = separator.empty() && text.starts_with('[') && text.ends_with(']');
  if (bracketed) text = text.substr(1, text.size() - 2);
  if (separator.empty()) separator = bracketed ? "," : "|";
  if (text.starts_with(list_mark)) separator = {&list_mark, 1};
  while (!(text = bracketed ? trim(text) : text).empty()) {
    const bool opens = bracketed && (text[0] == '\'' || text[0] == '"');
    const size_t close = opens ? text.find(text[0], 1) : std::string_view::npos;
    const size_t end = std::min(text.find(separator, close + 1), text.size());
    std::string_view item = trim(text.substr(0, end));
    if (opens && item.size() > 1 && item.back() == item.front())
      item = item.substr(1, item.size() - 2);
    if (!is_missing(item)) visit(plain_id(item));
    text.remove_prefix(std::min(end + separator.size(), text.size()));
  }
}

std::vector<Feature> read_features(const Json& description) {
  std::vector<Feature> features;
  for (const Json& fields : description) {
    Feature& feature = features.emplace_back(Feature{.kind = fields.at("kind")});
    for_each_member(feature,
                    [&](const char* name, auto& value) { value = fields.value(name, value); });
    feature.crossed = read_features(fields.value("crossed", Json::array()));
  }
  return features;
}

}  // namespace

const Words& date_parts() {
  static const Words parts{"year", "month", "day", "weekday", "hour"};
  return parts;
}

int32_t part_of_date(std::string_view part, double seconds) {
  using namespace std::chrono;
  const sys_seconds time{std::chrono::seconds(std::llround(std::floor(seconds)))};
  const sys_days day = floor<days>(time);
  if (part == "hour") return static_cast<int32_t>(floor<hours>(time - day).count());
  if (part == "weekday") return static_cast<int32_t>(weekday(day).iso_encoding()) - 1;
  const year_month_day date(day);
  if (part == "year") return std::clamp(int{date.year()} - 1900, 0, disttrain::years - 1);
  return static_cast<int32_t>(part == "month" ? unsigned{date.month()} : unsigned{date.day()}) - 1;
}

Input Feature::input() const {
  int64_t size = hash > 0 ? hash : vocabulary.size();
  if (kind == Kind::bucket) size = std::ssize(boundaries) + 1;
  if (kind == Kind::date_part) size = size_of_part(part);
  return {.name = "column." + name,
          .vocabulary = reserved_rows + size,
          .is_bag = is_bag(),
          .pooling = pooling,
          .is_cross = kind == Kind::cross};
}

std::vector<float> Feature::values(const Table& table, const Table::Block& block) const {
  const Cells cells = table.read(block, column);
  return cells.map([&](int32_t code) -> float {
    if (kind == Kind::absence) return cells.is_missing(code, /*among_numbers=*/true) ? 1 : 0;
    const double x = cells.number(code);
    const double taken = std::isnan(x) ? fill : log ? signed_log(x) : x;
    return static_cast<float>(
        std::clamp((taken - mean) / deviation, -largest_value, largest_value));
  });
}

int32_t Feature::row_of(std::string_view id) const {
  if (id.empty()) return missing_row;
  if (hash > 0) return reserved_rows + static_cast<int32_t>(murmur_hash(id) % hash);
  const int32_t number = vocabulary.find(id);
  return number < 0 ? unseen_row : reserved_rows + number;
}

std::vector<int32_t> Feature::rows(const Table& table, const Table::Block& block) const {
  if (kind == Kind::cross) {
    std::vector<int32_t> keys(block.rows.size());
    for (const Feature& each : crossed)
      std::ranges::transform(keys, each.rows(table, block), keys.begin(), extend_cross);
    for (int32_t& key : keys) key = reserved_rows + static_cast<int32_t>(key % hash);
    return keys;
  }
  const Cells cells = table.read(block, column);
  std::optional<LookAlikes> twins;
  return cells.map([&](int32_t code) {
    if (kind == Kind::category) {
      if (code + 8 < cells.distinct()) vocabulary.prefetch(cells.text(code + 8));
      const int32_t row = row_of(cells.id(code));
      if (row != unseen_row) return row;
      const int32_t twin = (twins ? *twins : twins.emplace(vocabulary)).find(cells.id(code));
      return twin < 0 ? unseen_row : reserved_rows + twin;
    }
    const double x = kind == Kind::bucket ? cells.number(code) : cells.date(code);
    if (std::isnan(x)) return missing_row;
    if (kind == Kind::date_part) return reserved_rows + part_of_date(part, x);
    return reserved_rows +
           static_cast<int32_t>(std::ranges::upper_bound(boundaries, x) - boundaries.begin());
  });
}

void Feature::for_each_id(const Cells& cells, int32_t code,
                          const std::function<void(std::string_view)>& visit) const {
  if (kind == Kind::category) {
    if (const std::string_view id = cells.id(code); !id.empty()) visit(id);
    return;
  }
  if (cells.is_missing(code)) return;
  int64_t count = 0;
  const auto limited = [&](std::string_view id) {
    if (max_length == 0 || count++ < max_length) visit(id);
  };
  kind == Kind::text ? for_each_word(cells.text(code), limited)
                     : for_each_item(cells.text(code), separator, limited);
}

// Members that have their default are left out.
Json describe_features(const std::vector<Feature>& features) {
  Json defaults;
  const Feature plain;
  for_each_member(plain, [&](const char* name, const auto& value) { defaults[name] = value; });
  Json all = Json::array();
  for (const Feature& feature : features) {
    Json& fields = all.emplace_back(Json{{"kind", feature.kind}});
    for_each_member(feature, [&](const char* name, const auto& value) {
      if (defaults[name] != Json(value)) fields[name] = value;
    });
    if (!feature.crossed.empty()) fields["crossed"] = describe_features(feature.crossed);
  }
  return all;
}

std::vector<Feature*> with_crossed(std::vector<Feature>& features) {
  std::vector<Feature*> all;
  for (Feature& feature : features) {
    all.push_back(&feature);
    for (Feature& part : feature.crossed) all.push_back(&part);
  }
  return all;
}

std::vector<Feature> load_features(const Arrays& fitted) {
  if (!fitted.has(features_name)) {
    throw InputError("{} describes no columns: that run had another kind of data",
                     fitted.path().string());
  }
  std::vector<Feature> features =
      read_features(parse_json(fitted.text(features_name), fitted.path().string()));
  const std::vector<Feature*> all = with_crossed(features);
  for_each_task(std::ssize(all), [&](int64_t index) {
    if (all[index]->has_vocabulary())
      all[index]->vocabulary = read_ids(fitted, all[index]->input().name);
  });
  return features;
}

}  // namespace disttrain
