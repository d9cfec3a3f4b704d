#include <algorithm>

#include "data/id_list.h"
#include "features/fit.h"
#include "features/look_alikes.h"

namespace disttrain {
namespace {

using Kind = Feature::Kind;

Feature fit_buckets(const TrainingRows& rows, const std::string& column,
                    const Transform& transform) {
  Feature feature{
      .kind = Kind::bucket, .name = column, .column = column, .boundaries = transform.boundaries};
  if (!transform.buckets) return feature;
  const std::vector<double> sample = rows.sorted_sample(column, &Cells::number);
  for (int64_t bucket = 1; !sample.empty() && bucket < *transform.buckets; ++bucket) {
    // A value that fills several buckets gets one to itself.
    const double below = feature.boundaries.empty() ? sample[0] : feature.boundaries.back();
    const auto next = std::upper_bound(
        sample.begin() + std::ssize(sample) * bucket / *transform.buckets, sample.end(), below);
    if (next != sample.end()) feature.boundaries.push_back(*next);
  }
  return feature;
}

std::vector<Feature> fit_number(const TrainingRows& rows, const std::string& column,
                                const Transform& transform) {
  Feature feature{.name = column, .column = column, .is_flag = true};
  Moments plain;
  Moments logs;
  bool has_gaps = false;
  rows.for_each_value(column, [&](const Cells& cells, int32_t code, int64_t count) {
    const double value = cells.number(code);
    has_gaps = has_gaps || std::isnan(value);
    if (std::isnan(value)) return;
    feature.is_flag = feature.is_flag && (value == 0 || value == 1);
    plain.add(value, count);
    if (transform.log != false) logs.add(signed_log(value), count);
  });
  feature.log = transform.log.value_or(!feature.is_flag && std::abs(plain.skewness()) > 3);
  const Moments& moments = feature.log ? logs : plain;
  feature.fill = moments.mean();
  if (transform.normalize.value_or(!feature.is_flag)) {
    feature.mean = moments.mean();
    feature.deviation = moments.deviation();
  }
  if (!has_gaps) return {feature};
  return {feature, {.kind = Kind::absence, .name = column + ".missing", .column = column}};
}

std::vector<Feature> fit_date(const TrainingRows& rows, const std::string& column, Words parts) {
  if (parts.empty()) {
    const std::vector<double> sample = rows.sorted_sample(column, &Cells::date);
    for (const std::string& part : date_parts()) {
      const auto differs = [&](double time) {
        return part_of_date(part, time) != part_of_date(part, sample[0]);
      };
      if (part != "day" && std::ranges::any_of(sample, differs)) parts.push_back(part);
    }
  }
  std::vector<Feature> features;
  for (const std::string& part : parts) {
    features.push_back({.kind = Kind::date_part,
                        .name = fmt::format("{}.{}", column, part),
                        .column = column,
                        .part = part});
  }
  return features;
}

StringIndex read_vocabulary(const fs::path& path) {
  std::vector<Remark> unused;
  const Table table({{path}}, {}, {.header = Expectation::Header::none, .separator = "\t"}, unused);
  StringIndex values;
  for (const Table::Block& block : table.blocks()) {
    const Cells cells = table.read(block, table.columns()[0]);
    for (int64_t row = 0; row < block.rows.size(); ++row) {
      const std::string_view id = cells.id(cells.codes()[row]);
      const int32_t known = values.size();
      if (!id.empty() && values.add(id) < known)
        throw InputError("{} is listed twice", cells.where_row(row));
    }
  }
  if (values.size() == 0) throw InputError("{} lists no values", path.string());
  return values;
}

Feature make_lookup(const std::string& column, Role role, const Transform& transform) {
  constexpr int64_t most_words = 20'000;
  Feature feature{.kind = role == Role::categorical ? Kind::category
                          : role == Role::text      ? Kind::text
                                                    : Kind::list,
                  .name = column,
                  .column = column,
                  .hash = transform.hash.value_or(0)};
  if (!transform.vocabulary.empty()) {
    feature.vocabulary = read_vocabulary(transform.vocabulary);
  } else if (feature.hash == 0) {
    feature.min_count = transform.min_count.value_or(2);
    feature.max_size = transform.max_size.value_or(role == Role::text ? most_words : 0);
  }
  if (!feature.is_bag()) return feature;
  feature.separator = transform.separator;
  feature.max_length = transform.max_length.value_or(0);
  if (transform.pooling == Transform::Pool::sum) feature.pooling = Pooling::sum;
  if (transform.pooling == Transform::Pool::sqrtn) feature.pooling = Pooling::sqrtn;
  return feature;
}

// Zeroes the counts of all but the `most` commonest values that `known` lacks.
void keep_commonest(const StringIndex& found, const StringIndex& known, int64_t most,
                    std::vector<int64_t>& counts) {
  std::vector<int32_t> fresh;
  for (int32_t number = 0; number < found.size(); ++number) {
    if (known.find(found[number]) < 0) fresh.push_back(number);
  }
  if (std::ssize(fresh) <= most) return;
  std::ranges::nth_element(fresh, fresh.begin() + most, {}, [&](int32_t number) {
    return std::pair(-counts[number], found[number]);
  });
  for (const int32_t number : std::span(fresh).subspan(most)) counts[number] = 0;
}

}  // namespace

std::vector<Feature> fit_column(const TrainingRows& rows, const std::string& column, Role role,
                                const Transform& transform) {
  if (role == Role::ignored) return {};
  if (role == Role::date) return fit_date(rows, column, transform.parts);
  if (role != Role::numeric) return {make_lookup(column, role, transform)};
  if (transform.buckets || !transform.boundaries.empty())
    return {fit_buckets(rows, column, transform)};
  return fit_number(rows, column, transform);
}

void fit_vocabulary(const TrainingRows& rows, Feature& feature, const Arrays* earlier,
                    std::vector<Remark>& remarks) {
  const std::string name = feature.input().name;

  if (feature.min_count == 0) return;

  StringIndex found;
  std::vector<int64_t> counts;
  int64_t times = 0;
  const std::function count = [&](std::string_view id) {
    const size_t number = found.add(id);
    number < counts.size() ? void(counts[number] += times) : counts.push_back(times);
  };
  rows.for_each_value(feature.column, [&](const Cells& cells, int32_t code, int64_t rows_with_it) {
    if (!feature.is_bag() && code + 8 < cells.distinct()) found.prefetch(cells.text(code + 8));
    times = rows_with_it;
    feature.for_each_id(cells, code, count);
  });
  if (feature.name == feature.column) warn_of_look_alikes(feature, found, remarks);
  if (feature.max_size > 0) {
    keep_commonest(found, feature.vocabulary,
                   std::max<int64_t>(0, feature.max_size - feature.vocabulary.size()), counts);
  }
  feature.vocabulary = number_ids(found, name, earlier, remarks, [&](int32_t number) {
                         return counts[number] >= feature.min_count;
                       }).ids;
}

}  // namespace disttrain
