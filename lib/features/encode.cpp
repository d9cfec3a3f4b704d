#include "features/encode.h"

#include "core/pipeline.h"
#include "data/samples.h"

namespace disttrain {
namespace {

using Features = std::vector<const Feature*>;

// {rows, features}, from each feature's column. A stretch of rows at a time stays in cache.
template <class T>
std::vector<T> side_by_side(const Features& features, const Table& table, const Table::Block& block,
                            std::vector<T> (Feature::*column_of)(const Table&, const Table::Block&)
                                const) {
  constexpr int64_t stretch = 128;
  std::vector<std::vector<T>> columns;
  for (const Feature* feature : features) columns.push_back((feature->*column_of)(table, block));
  const int64_t rows = block.rows.size();
  const int64_t width = std::ssize(columns);
  std::vector<T> matrix(rows * width);
  for (int64_t start = 0; start < rows; start += stretch) {
    for (int64_t place = 0; place < width; ++place) {
      const T* column = columns[place].data();
      for (int64_t row = start; row < std::min(rows, start + stretch); ++row)
        matrix[row * width + place] = column[row];
    }
  }
  return matrix;
}

void scale_rows(std::span<float> values, size_t width) {
  for (size_t start = 0; start < values.size(); start += width) {
    const std::span<float> row = values.subspan(start, width);
    float total = 0;
    for (const float value : row) total += std::abs(value);
    if (total == 0) continue;
    for (float& value : row) value /= total;
  }
}

void write_bags(const Feature& feature, const Table& table, ArrayWriter& arrays) {
  const Spool<int32_t> all_ids = arrays.spool<int32_t>(feature.input().name + ".ids");
  const Spool<int64_t> all_offsets = arrays.spool<int64_t>(feature.input().name + ".offsets");
  int64_t total = 0;
  all_offsets.append({&total, 1});
  const auto encode = [&](int64_t index) {
    return encode_bags(feature, table, table.blocks()[index]);
  };
  map_in_order(std::ssize(table.blocks()), encode, [&](EncodedBags& bags) {
    for (int64_t& end : bags.offsets) end += total;
    total += std::ssize(bags.ids);
    all_ids.append(bags.ids);
    all_offsets.append(std::span(bags.offsets).subspan(1));
  });
}

}  // namespace

EncodedBags encode_bags(const Feature& feature, const Table& table, const Table::Block& block) {
  const Cells cells = table.read(block, feature.column);
  std::vector<int32_t> distinct;
  const std::vector<Range> bags = cells.map([&](int32_t code) {
    const int64_t begin = std::ssize(distinct);
    feature.for_each_id(cells, code,
                        [&](std::string_view id) { distinct.push_back(feature.row_of(id)); });
    return Range{begin, std::ssize(distinct)};
  });
  EncodedBags made;
  for (const Range bag : bags) {
    made.ids.insert(made.ids.end(), distinct.begin() + bag.begin, distinct.begin() + bag.end);
    made.offsets.push_back(std::ssize(made.ids));
  }
  return made;
}

EncodedRows encode_rows(const std::vector<Feature>& features, const Table& table,
                        const Table::Block& block, bool unit_rows) {
  Features dense;
  Features single;
  for (const Feature& feature : features) {
    if (!feature.is_bag()) (feature.is_dense() ? dense : single).push_back(&feature);
  }
  EncodedRows made{side_by_side(dense, table, block, &Feature::values),
                   side_by_side(single, table, block, &Feature::rows)};
  if (unit_rows) scale_rows(made.values, dense.size());
  return made;
}

std::vector<Input> encode_features(const Table& table, const std::vector<Feature>& features,
                                   ArrayWriter& arrays, bool unit_rows) {
  std::vector<Input> inputs;
  if (const int64_t width = std::ranges::count_if(features, &Feature::is_dense); width > 0)
    inputs.push_back({dense_input, {width}});
  for (const Feature& feature : features) {
    if (!feature.is_dense()) inputs.push_back(feature.input());
    if (feature.is_bag()) write_bags(feature, table, arrays);
  }
  const Spool<float> values = arrays.spool<float>(dense_input);
  const Spool<int32_t> ids = arrays.spool<int32_t>("ids");
  const auto encode = [&](int64_t index) {
    return encode_rows(features, table, table.blocks()[index], unit_rows);
  };
  map_in_order(std::ssize(table.blocks()), encode, [&](const EncodedRows& made) {
    values.append(made.values);
    ids.append(made.ids);
  });
  return inputs;
}

}  // namespace disttrain
