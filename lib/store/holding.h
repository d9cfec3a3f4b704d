#pragma once

#include <memory>
#include <span>
#include <vector>

#include "checkpoint/shard.h"
#include "comm/message.h"
#include "optim/rule.h"
#include "plan/plan.h"

namespace disttrain {

// The master copy of one piece of a parameter, with its optimizer state. Workers and servers hold
// pieces in the same way.
class Holding {
 public:
  Holding(const Parameter& parameter, Piece piece) : parameter_(parameter), piece_(piece) {}
  virtual ~Holding() = default;

  const Parameter& parameter() const { return parameter_; }
  const Piece& piece() const { return piece_; }
  Rows rows() const { return piece_.rows(parameter_); }

  // The weights (0), or one of the optimizer's states (1, 2).
  virtual RowView<float> memory(int plane) = 0;

  // Takes this piece's gradient from each worker's message, and sums them in that order.
  virtual void reduce(std::span<MessageReader> workers, const Traffic& traffic) = 0;

  // Of the summed gradient.
  virtual double squared_norm() const = 0;
  Update tuned(const Update& update) const {
    return update.tuned(parameter_.lr_scale, parameter_.weight_decay);
  }
  void apply(const Update& update) { step(tuned(update)); }

  // Adds the weights that `request` asks for. They are valid until the next call.
  virtual void answer(MessageReader& request, Message& reply) = 0;

 private:
  virtual void step(const Update& update) = 0;

  const Parameter& parameter_;
  Piece piece_;
};

// Memory that a holding uses in place of its own.
struct Lent {
  std::span<float>
      weights{};  // for a table, with the state beside each row: `table_floats` of them
  std::span<float> gradients{};
};

int64_t table_floats(const Parameter& table, Piece piece, Rule rule);

std::unique_ptr<Holding> make_holding(const Parameter& parameter, Piece piece, Rule rule,
                                      Lent lent = {});

}  // namespace disttrain
