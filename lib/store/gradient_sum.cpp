#include "store/gradient_sum.h"

#include <algorithm>

#include "comm/group.h"
#include "core/error.h"
#include "core/row_copy.h"

namespace disttrain {

void sum_dense(std::span<MessageReader> workers, std::optional<HalfFormat> format,
               std::span<float> sum) {
  if (!format) return sum_received(workers, sum);
  for (MessageReader& worker : workers)
    widen(*format, worker.array<uint16_t>(std::ssize(sum)).data(), sum, &worker != workers.data());
}

void RowSum::reduce(std::span<MessageReader> workers, bool must_last) {
  parts_.clear();
  int64_t total = 0;
  for (MessageReader& worker : workers) {
    const std::span<const int64_t> ids = read_rows(worker, row_count_);
    parts_.push_back({ids, worker.array<float>(std::ssize(ids) * width_)});
    total += std::ssize(ids);
  }
  if (parts_.size() == 1 && !must_last) return;
  index_.reset(std::min(total, row_count_));
  sums_.assign(std::min(total, row_count_) * width_, 0);
  for (const Part& part : parts_) {
    index_.add(part.rows, slots_);
    add_rows({part.values.data(), width_}, {sums_.data(), width_, slots_.data()},
             std::ssize(slots_), width_);
  }
  parts_ = {{index_.distinct(), std::span(sums_).first(index_.distinct().size() * width_)}};
}

std::span<const int64_t> read_rows(MessageReader& message, int64_t row_count) {
  const std::span<const int64_t> ids = message.array<int64_t>();
  if (std::ranges::any_of(ids, [&](int64_t id) { return id < 0 || id >= row_count; })) {
    throw Error("another rank named a row that the table does not have");
  }
  return ids;
}

void merge_rows(std::span<MessageReader> workers, int64_t row_count, RowIndex& index,
                std::vector<std::vector<int64_t>>& places) {
  std::vector<std::span<const int64_t>> lists;
  int64_t total = 0;
  for (MessageReader& worker : workers)
    total += std::ssize(lists.emplace_back(read_rows(worker, row_count)));
  index.reset(std::min(total, row_count));
  places.resize(lists.size());
  for (size_t worker = 0; worker < lists.size(); ++worker) index.add(lists[worker], places[worker]);
}

}  // namespace disttrain
