#include "table/block.h"

#include <algorithm>

#include "core/range.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

template <class T>
void append(std::string& bytes, const std::vector<T>& values) {
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

template <class T>
void erase_rows(std::vector<T>& values, const std::vector<bool>& dropped) {
  size_t kept = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    if (!dropped[row]) values[kept++] = values[row];
  }
  values.resize(kept);
}

}  // namespace

void BlockBuilder::drop_filler(const std::vector<std::string>& header,
                               const std::function<bool(int64_t)>& keeps) {
  std::vector<int32_t> header_codes(columns_.size());
  for (size_t column = 0; column < header.size(); ++column) {
    header_codes[column] = columns_[column].texts_.find(header[column]);
  }
  std::vector<bool> dropped(rows());
  bool any = false;
  for (int64_t row = 0; row < rows(); ++row) {
    const auto code = [row](const Column& column) { return int32_t{column.codes_[row]}; };
    dropped[row] = std::ranges::none_of(columns_, code)
                       ? !keeps(lines_[row])
                       : std::ranges::equal(columns_, header_codes, {}, code);
    any = any || dropped[row];
  }
  if (!any) return;
  for (Column& column : columns_) erase_rows(column.codes_, dropped);
  erase_rows(lines_, dropped);
}

PackedBlock BlockBuilder::pack() {
  PackedBlock block{{}, rows(), lines_.empty() ? 0 : lines_[0], {}};
  std::vector<uint32_t> ends{static_cast<uint32_t>(sizeof(uint32_t) * (columns_.size() + 1))};
  size_t size = ends[0] + sizeof(uint32_t) * rows();
  for (const Column& column : columns_) {
    size += 8 + sizeof(uint32_t) * column.texts_.size() + 2 * rows() + column.texts_.all().size();
  }
  block.bytes.reserve(size);
  block.bytes.resize(ends[0]);

  std::vector<uint32_t> numbers;
  for (Column& column : columns_) {
    const StringIndex& texts = column.texts_;
    uint8_t& habits = block.habits.emplace_back();
    numbers.assign(1, texts.size());
    for (uint32_t code = 0, end = 0; code < numbers[0]; ++code) {
      numbers.push_back(end += texts[code].size());
      habits |= habits_of(texts[code]);
    }
    append(block.bytes, numbers);
    append(block.bytes, column.codes_);
    block.bytes += texts.all();
    block.bytes.resize(round_up(std::ssize(block.bytes), sizeof(uint32_t)));
    ends.push_back(block.bytes.size());
    column = {};
  }
  std::memcpy(block.bytes.data(), ends.data(), ends[0]);

  numbers.clear();
  for (const int64_t line : lines_) numbers.push_back(line - block.first_line);
  append(block.bytes, numbers);
  lines_.clear();
  return block;
}

}  // namespace disttrain
