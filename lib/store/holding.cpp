#include "store/holding.h"

#include <algorithm>

#include "core/error.h"
#include "core/mapping.h"
#include "core/vectors.h"
#include "optim/apply.h"
#include "store/row_index.h"

namespace disttrain {
namespace {

class OwnMemory {
 public:
  // `lent` if there is any, or else `size` zeros.
  std::span<float> unless(std::span<float> lent, int64_t size) {
    if (!lent.empty()) return lent;
    return mappings_.emplace_back(Mapping::zeros(size * int64_t{sizeof(float)})).as<float>();
  }

 private:
  std::vector<Mapping> mappings_;
};

// A message has its gradient as one array; a request for it is empty.
class DenseHolding : public Holding {
 public:
  DenseHolding(const Parameter& parameter, Piece piece, Rule rule, Lent lent)
      : Holding(parameter, piece),
        size_(rows().count),
        weights_(own_.unless(lent.weights, size_)),
        gradients_(own_.unless(lent.gradients, size_)),
        state_(own_.unless({}, size_ * state_count(rule))) {}

  RowView<float> memory(int plane) override {
    return {plane == 0 ? weights_.data() : state_.data() + (plane - 1) * size_, 1};
  }

  void reduce(std::span<MessageReader> workers) override {
    parts_.clear();
    for (MessageReader& worker : workers) parts_.push_back(worker.array<float>(size_).data());
    sum_in_order(parts_, gradients_);
  }

  void apply(const Update& update) override {
    update_dense(update, weights_, gradients_.data(), state_.data());
  }

  void answer(MessageReader& /*request*/, Message& reply) override { reply.add(weights_); }

 private:
  OwnMemory own_;
  int64_t size_;
  std::span<float> weights_;
  std::span<float> gradients_;
  std::span<float> state_;
  std::vector<const float*> parts_;
};

// A message has distinct rows, numbered within the piece, and then their gradients. A request is
// such a list of rows.
class TableHolding : public Holding {
 public:
  TableHolding(const Parameter& parameter, Piece piece, Rule rule, Lent lent)
      : Holding(parameter, piece),
        width_(parameter.row_width()),
        stride_(width_ * (1 + state_count(rule))),
        table_(own_.unless(lent.weights, table_floats(parameter, piece, rule))) {}

  RowView<float> memory(int plane) override { return {table_.data() + plane * width_, stride_}; }

  void reduce(std::span<MessageReader> workers) override {
    parts_.clear();
    int64_t total = 0;
    for (MessageReader& worker : workers) {
      const std::span<const int64_t> ids = checked_rows(worker);
      parts_.push_back({ids, worker.array<float>(std::ssize(ids) * width_).data()});
      total += std::ssize(ids);
    }
    if (parts_.size() == 1) return;
    index_.reset(total);
    sums_.assign(total * width_, 0);
    for (const Gradients& part : parts_) {
      index_.add(part.rows, slots_);
      add_rows({part.values, width_}, {sums_.data(), width_, slots_.data()}, std::ssize(slots_),
               width_);
    }
    parts_ = {{index_.distinct(), sums_.data()}};
  }

  void apply(const Update& update) override {
    update_rows(update, table_.data(), width_, parts_[0].rows, parts_[0].values);
  }

  void answer(MessageReader& request, Message& reply) override {
    const std::span<const int64_t> ids = checked_rows(request);
    answer_.resize(ids.size() * width_);
    fetch_rows({table_.data(), stride_, ids.data()}, {answer_.data(), width_}, std::ssize(ids),
               width_);
    reply.add(answer_);
  }

 private:
  struct Gradients {
    std::span<const int64_t> rows;
    const float* values;
  };

  std::span<const int64_t> checked_rows(MessageReader& message) const {
    const std::span<const int64_t> ids = message.array<int64_t>();
    const int64_t count = rows().count;
    if (std::ranges::any_of(ids, [count](int64_t id) { return id < 0 || id >= count; })) {
      throw Error("another rank named a row that {} does not have", parameter().name);
    }
    return ids;
  }

  OwnMemory own_;
  int64_t width_;
  int64_t stride_;
  std::span<float> table_;
  std::vector<Gradients> parts_;  // after `reduce`, just their sum
  RowIndex index_;
  std::vector<int64_t> slots_;
  std::vector<float> sums_;
  std::vector<float> answer_;
};

}  // namespace

int64_t table_floats(const Parameter& table, Piece piece, Rule rule) {
  return piece.rows(table).count * table.row_width() * (1 + state_count(rule));
}

std::unique_ptr<Holding> make_holding(const Parameter& parameter, Piece piece, Rule rule,
                                      Lent lent) {
  if (parameter.is_table()) return std::make_unique<TableHolding>(parameter, piece, rule, lent);
  return std::make_unique<DenseHolding>(parameter, piece, rule, lent);
}

}  // namespace disttrain
