#include "store/holding.h"

#include "core/mapping.h"
#include "core/vectors.h"
#include "optim/apply.h"
#include "store/gradient_sum.h"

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

// A request for its weights is empty.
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

  void reduce(std::span<MessageReader> workers, const Traffic& traffic) override {
    sum_dense(workers, traffic.dense_format(), gradients_);
  }

  double squared_norm() const override { return sum_of_squares(gradients_); }

  void step(const Update& update) override {
    update_dense(update, weights_, gradients_.data(), state_.data());
  }

  void answer(MessageReader& /*request*/, Message& reply) override { reply.add(weights_); }

 private:
  OwnMemory own_;
  int64_t size_;
  std::span<float> weights_;
  std::span<float> gradients_;
  std::span<float> state_;
};

// A request for its weights is a list of rows, numbered within the piece.
class TableHolding : public Holding {
 public:
  TableHolding(const Parameter& parameter, Piece piece, Rule rule, Lent lent)
      : Holding(parameter, piece),
        width_(parameter.row_width()),
        stride_(width_ * (1 + state_count(rule))),
        table_(own_.unless(lent.weights, table_floats(parameter, piece, rule))),
        sum_(rows().count, width_) {}

  RowView<float> memory(int plane) override { return {table_.data() + plane * width_, stride_}; }

  // To clip, more messages pass before the sum is applied.
  void reduce(std::span<MessageReader> workers, const Traffic& traffic) override {
    sum_.reduce(workers, /*must_last=*/traffic.clip_norm > 0);
  }

  double squared_norm() const override { return sum_of_squares(sum_.values()); }

  void step(const Update& update) override {
    update_rows(update, table_.data(), width_, sum_.rows(), sum_.values().data());
  }

  void answer(MessageReader& request, Message& reply) override {
    const std::span<const int64_t> ids = read_rows(request, rows().count);
    answer_.resize(ids.size() * width_);
    fetch_rows({table_.data(), stride_, ids.data()}, {answer_.data(), width_}, std::ssize(ids),
               width_);
    reply.add(answer_);
  }

 private:
  OwnMemory own_;
  int64_t width_;
  int64_t stride_;
  std::span<float> table_;
  RowSum sum_;
  std::vector<float> answer_;
};

}  // namespace

int64_t table_floats(const Parameter& table, Piece piece, Rule rule) {
  return piece.rows(table).count * table.row_width() *
         (1 + (table.is_trained() ? state_count(rule) : 0));
}

std::unique_ptr<Holding> make_holding(const Parameter& parameter, Piece piece, Rule rule,
                                      Lent lent) {
  if (!parameter.is_trained()) rule = Rule::sgd;  // which has no state
  if (parameter.is_table()) return std::make_unique<TableHolding>(parameter, piece, rule, lent);
  return std::make_unique<DenseHolding>(parameter, piece, rule, lent);
}

}  // namespace disttrain
