#include "features/fit.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/pipeline.h"
#include "core/text.h"
#include "data/id_list.h"
#include "data/samples.h"
#include "features/roles.h"

namespace disttrain {
namespace {

using Kind = Feature::Kind;

// A transform that names the column itself hints at its role.
InferredRole choose_role(const TrainingRows& rows, const FeatureOptions& options,
                         const std::string& column) {
  if (const std::optional<Role> given = options.role_of(column)) return {*given, "as asked"};
  const auto own = std::ranges::find(options.transforms, column,
                                     [](const auto& entry) { return column_key(entry.first); });
  return infer_role(rows, column,
                    own == options.transforms.end() ? std::vector<Role>() : own->second.roles());
}

Feature fit_cross(const TrainingRows& rows, const FeatureOptions& options, const Words& names,
                  const Named<Role>& roles) {
  Feature cross{.kind = Kind::cross, .hash = options.cross_size};
  for (const std::string& name : names) {
    const std::string column = column_key(name);
    const Role role = std::ranges::find(roles, column, &Named<Role>::value_type::first)->second;
    if (role == Role::multi_valued || role == Role::text) {
      throw OptionError("crosses", "{} has several values a row, so it cannot be crossed",
                        excerpt(name));
    }
    Transform transform = options.transform_of(column);
    if (transform.boundaries.empty() && !transform.buckets) transform.buckets = 10;
    transform.min_count = transform.min_count.value_or(1);
    const std::vector<Feature> own =
        fit_column(rows, column, role == Role::ignored ? Role::categorical : role, transform);
    cross.crossed.insert(cross.crossed.end(), own.begin(), own.end());
    cross.name += (cross.name.empty() ? "" : "_x_") + column;
  }
  for (Feature& part : cross.crossed) part.name = fmt::format("{}:{}", cross.name, part.name);
  return cross;
}

std::vector<Feature> choose_features(const TrainingRows& rows, const FeatureOptions& options,
                                     Words columns, Words& ignored, ArrayWriter& arrays) {
  std::ranges::sort(columns, is_shorter_or_before);
  options.check_against(columns);
  std::vector<InferredRole> inferred(columns.size());
  std::vector<std::vector<Feature>> own(columns.size());
  for_each_task(std::ssize(columns), [&](int64_t index) {
    inferred[index] = choose_role(rows, options, columns[index]);
    own[index] = fit_column(rows, columns[index], inferred[index].role,
                            options.transform_of(columns[index]));
  });

  std::vector<Feature> features;
  Named<Role> roles;
  for (size_t index = 0; index < columns.size(); ++index) {
    const InferredRole& found = inferred[index];
    roles.emplace_back(columns[index], found.role);
    if (!found.warning.empty()) arrays.warn(found.warning);
    if (own[index].empty()) {
      ignored.push_back(fmt::format("{} ({})", columns[index],
                                    found.role == Role::date ? "constant" : found.reason));
    }
    std::ranges::move(own[index], std::back_inserter(features));
  }
  options.check_against(roles);
  for (const Words& cross : options.crosses)
    features.push_back(fit_cross(rows, options, cross, roles));
  return features;
}

std::vector<Feature> earlier_features(const Arrays& earlier, const Words& columns, Words& ignored) {
  std::vector<Feature> features = load_features(earlier);
  StringIndex used;
  for (const Feature* feature : with_crossed(features)) used.add(feature->column);
  for (const std::string& column : columns) {
    if (used.find(column) < 0) ignored.push_back(column + " (not in the earlier run)");
  }
  return features;
}

void describe(const std::vector<Feature>& features, const Words& ignored, ArrayWriter& arrays) {
  Named<Words> lines{
      {"numeric", {}}, {"category", {}}, {"list", {}}, {"text", {}}, {"ignored", ignored}};
  for (const Feature& feature : features) {
    if (feature.kind == Kind::number)
      lines[0].second.push_back(feature.name + (feature.log ? " (log)" : ""));
    if (feature.is_dense()) continue;
    const char* unit = feature.hash > 0               ? " hashed"
                       : feature.kind == Kind::bucket ? " buckets"
                                                      : "";
    lines[feature.kind == Kind::list   ? 2
          : feature.kind == Kind::text ? 3
                                       : 1]
        .second.push_back(feature.kind == Kind::date_part
                              ? feature.name
                              : fmt::format("{} ({}{})", feature.name,
                                            with_commas(feature.input().vocabulary - reserved_rows),
                                            unit));
  }
  for (const auto& [title, words] : lines) {
    if (!words.empty())
      arrays.note(fmt::format("{:<10}{}", title, list_some(words, title == "numeric" ? 16 : 40)));
  }
}

void write_fitted(const std::vector<Feature>& features, ArrayWriter& arrays) {
  StringIndex dense;
  StringIndex names;
  for (const Feature& feature : features) {
    if (const int32_t known = names.size(); names.add(feature.name) < known) {
      throw InputError("two features would be named {}: rename or ignore a column",
                       excerpt(feature.name));
    }
    if (feature.is_dense()) dense.add(feature.name);

    if (feature.kind != Kind::bucket) continue;
    StringIndex starts;
    starts.add("-inf");
    for (const double boundary : feature.boundaries) starts.add(fmt::to_string(boundary));
    write_ids(arrays, feature.input().name, starts);
  }
  write_ids(arrays, dense_input, dense);
  arrays.add_text(std::string("fitted.") + features_name, describe_features(features).dump());
}

}  // namespace

std::vector<Feature> fit_features(const TrainingRows& rows, const FeatureOptions& options,
                                  const Words& taken, ArrayWriter& arrays, const Arrays* earlier) {
  Words columns = rows.table.columns();
  std::erase_if(columns,
                [&](const std::string& column) { return std::ranges::count(taken, column) > 0; });
  Words ignored;
  std::vector<Feature> features = earlier != nullptr
                                      ? earlier_features(*earlier, columns, ignored)
                                      : choose_features(rows, options, columns, ignored, arrays);
  if (features.empty()) {
    throw InputError("{} has no column to learn from{}", rows.table.name(),
                     ignored.empty() ? "" : ". These are ignored: " + list_some(ignored));
  }
  const std::vector<Feature*> all = with_crossed(features);
  std::vector<std::vector<Remark>> remarks(all.size());
  for_each_task(std::ssize(all), [&](int64_t index) {
    if (all[index]->has_vocabulary()) fit_vocabulary(rows, *all[index], earlier, remarks[index]);
  });
  describe(features, ignored, arrays);
  for (const std::vector<Remark>& own : remarks)
    std::ranges::copy(own, std::back_inserter(arrays.remarks()));
  for (const Feature* feature : all) {
    if (feature->has_vocabulary()) write_ids(arrays, feature->input().name, feature->vocabulary);
  }
  write_fitted(features, arrays);
  return features;
}

}  // namespace disttrain
