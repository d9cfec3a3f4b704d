#include "features/options.h"

#include <algorithm>
#include <array>

#include "config/suggest.h"
#include "core/text.h"
#include "features/feature.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

struct RoleList {
  const char* key;
  Words FeatureOptions::* names;
  Role role;
  const char* help;
};

constexpr std::array<RoleList, 6> role_lists{{
    {"numeric", &FeatureOptions::numeric, Role::numeric,
     "Columns of numbers, by name or shell-style pattern. Columns in no list are inferred."},
    {"categorical", &FeatureOptions::categorical, Role::categorical,
     "Columns of categories or ids."},
    {"multi_valued", &FeatureOptions::multi_valued, Role::multi_valued,
     "Columns of lists of categories."},
    {"text", &FeatureOptions::text, Role::text, "Columns of free text."},
    {"dates", &FeatureOptions::dates, Role::date,
     "Columns of dates, Unix times, or a spreadsheet's day numbers."},
    {"ignore", &FeatureOptions::ignore, Role::ignored, "Columns that the model does not see."},
}};

bool stands_for(const std::string& name, const std::string& column, bool exactly) {
  return exactly ? column_key(name) == column : matches(column_key(name), column);
}

void expect_match(const std::string& key, const std::string& name, const Words& columns,
                  bool exactly = false) {
  const std::string wanted = column_key(name);
  const auto fits = [&](const std::string& column) { return stands_for(name, column, exactly); };
  if (std::ranges::any_of(columns, fits)) return;
  throw OptionError(key, "{} is none of the feature columns.{}", excerpt(name),
                    columns.size() > 50 ? "" : suggest(wanted, columns));
}

}  // namespace

void Transform::declare(Options& options) {
  constexpr Bounds rows{.min = 1, .max = 2e9};
  options.add("normalize", normalize,
              "Scales numbers to mean 0 and deviation 1. By default, unless all are 0 or 1.");
  options.add("log", log,
              "First takes sign(x) log(1 + abs(x)). By default, if the skewness is beyond 3.");
  options.add("buckets", buckets, "Makes numbers into this many categories of about equal size.",
              {.min = 2, .max = 1000});
  options.add("boundaries", boundaries, "Or into categories that begin at these values.",
              any_number);
  options.add("vocabulary", vocabulary,
              "A file of the known values, one a line. By default, the training part's.");
  options.add("min_count", min_count, "Rarer values count as unseen. By default, 2.", at_least_one);
  options.add("max_size", max_size,
              "Keeps only this many of the commonest values. For text, by default 20,000.", rows);
  options.add("hash", hash, "Hashes values into this many rows, and keeps no vocabulary.", rows);
  options.add("separator", separator, "Between the values of a list. By default, a bar.");
  options.add_choice("pooling", pooling, "How a list's embeddings become one. `auto` is the mean.",
                     {"auto", "mean", "sum", "sqrtn"});
  options.add("max_length", max_length, "Keeps only the first this many values or words.",
              at_least_one);
  options.add("parts", parts,
              "Of a date: `year`, `month`, `day`, `weekday`, `hour`. By default, those that vary, "
              "except `day`.");
}

void Transform::check() const {
  if (buckets && !boundaries.empty())
    throw OptionError("buckets", "give this or boundaries, not both");
  if (std::ranges::adjacent_find(boundaries, std::greater_equal()) != boundaries.end()) {
    throw OptionError("boundaries", "they must ascend");
  }
  if (hash && !vocabulary.empty()) throw OptionError("hash", "give this or vocabulary, not both");
  for (const std::string& part : parts) {
    if (std::ranges::count(date_parts(), part) == 1 && std::ranges::count(parts, part) == 1)
      continue;
    throw OptionError("parts", "{} is repeated, or no part of a date.{}", excerpt(part),
                      suggest(part, date_parts()));
  }
}

std::vector<Role> Transform::roles() const {
  using enum Role;
  std::vector<Role> found;
  if (normalize || log || buckets || !boundaries.empty()) found.push_back(numeric);
  if (!parts.empty()) found.push_back(date);
  if (!separator.empty() || pooling != Pool::automatic || max_length) {
    found.insert(found.end(), {multi_valued, text});
  }
  if (!vocabulary.empty() || min_count || max_size || hash) {
    found.insert(found.end(), {categorical, multi_valued, text});
  }
  return found;
}

void Transform::fill_from(const Transform& other) {
  const auto fill = [&](auto... members) {
    const Transform unset;
    ((this->*members = this->*members == unset.*members ? other.*members : this->*members), ...);
  };
  using T = Transform;
  fill(&T::normalize, &T::log, &T::min_count, &T::max_size, &T::separator, &T::pooling,
       &T::max_length, &T::parts);
  if (!buckets && boundaries.empty()) fill(&T::buckets, &T::boundaries);
  if (!hash && vocabulary.empty()) fill(&T::hash, &T::vocabulary);
}

void FeatureOptions::declare(Options& options) {
  for (const RoleList& list : role_lists) options.add(list.key, this->*list.names, list.help);
  options.add_named("transforms", transforms,
                    "How columns are prepared, by name or pattern. For each option an exact name "
                    "counts first, then the first pattern.",
                    "COLUMN");
  options.add_list("crosses", crosses,
                   "Lists of columns whose combinations are categories too. Numbers take part by "
                   "their buckets.");
  options.add("cross_size", cross_size, "The rows that each cross is hashed into.",
              {.min = 1, .max = 2e9});
}

void FeatureOptions::check() const {
  for (const Words& cross : crosses) {
    if (cross.size() < 2)
      throw OptionError("crosses", R"(each needs two columns or more, as in [["a", "b"]])");
  }
}

std::vector<fs::path> FeatureOptions::vocabulary_files() const {
  std::vector<fs::path> files;
  for (const auto& [name, transform] : transforms) {
    if (!transform.vocabulary.empty()) files.push_back(transform.vocabulary);
  }
  return files;
}

std::optional<Role> FeatureOptions::role_of(const std::string& column) const {
  for (const bool exactly : {true, false}) {
    const RoleList* found = nullptr;
    for (const RoleList& list : role_lists) {
      const auto names_it = [&](const std::string& name) {
        return stands_for(name, column, exactly);
      };
      if (std::ranges::none_of(this->*list.names, names_it)) continue;
      if (found != nullptr)
        throw OptionError(list.key, "{} is in {} too", excerpt(column), found->key);
      found = &list;
    }
    if (found != nullptr) return found->role;
  }
  return std::nullopt;
}

Transform FeatureOptions::transform_of(const std::string& column) const {
  Transform merged;
  for (const bool exactly : {true, false}) {
    for (const auto& [name, transform] : transforms) {
      if (stands_for(name, column, exactly)) merged.fill_from(transform);
    }
  }
  return merged;
}

void FeatureOptions::check_against(const Words& columns) const {
  for (const RoleList& list : role_lists) {
    for (const std::string& name : this->*list.names) expect_match(list.key, name, columns);
  }
  for (const auto& [name, transform] : transforms) expect_match("transforms", name, columns);
  for (const Words& cross : crosses) {
    for (const std::string& name : cross) expect_match("crosses", name, columns, /*exactly=*/true);
  }
}

void FeatureOptions::check_against(const Named<Role>& roles) const {
  for (const auto& [name, transform] : transforms) {
    const std::vector<Role> suited = transform.roles();
    const auto suits = [&](const auto& column) {
      return std::ranges::count(suited, column.second) > 0 && stands_for(name, column.first, false);
    };
    if (suited.empty() || std::ranges::any_of(roles, suits)) continue;
    throw OptionError("transforms." + name, "its options are for {} columns, and it matches none",
                      std::ranges::find(role_lists, suited[0], &RoleList::role)->key);
  }
}

void LabelOptions::declare(Options& options) {
  options.add("label", label,
              "The column to predict. By default, one named label, target, class or y.");
  options.add_choice("task", task,
                     "`auto` takes text, two values, or up to 20 whole numbers as classes, and "
                     "other numbers as regression.",
                     {"auto", "regression", "binary", "multiclass"});
  options.add("normalize_label", normalize_label,
              "For regression, the model predicts the label less its mean, over its deviation. "
              "Metrics keep the label's units.");
  options.add("weight", weight, "A column that multiplies each row's training loss.");
  options.add("split", split, "A column that says `train`, `validation` or `test` for each row.");
}

}  // namespace disttrain
