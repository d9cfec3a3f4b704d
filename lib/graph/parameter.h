#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "core/range.h"

namespace disttrain {

struct Initializer {
  enum class Kind { constant, uniform, normal };

  Kind kind = Kind::constant;
  double scale = 0;  // the value; the bound on either side of 0; the standard deviation

  static Initializer constant(double value) { return {Kind::constant, value}; }
  static Initializer normal(double deviation) { return {Kind::normal, deviation}; }
  static Initializer glorot(int64_t fan_in, int64_t fan_out) {
    return {Kind::uniform, std::sqrt(6.0 / static_cast<double>(fan_in + fan_out))};
  }
  static Initializer kaiming(int64_t fan) {
    return normal(std::sqrt(2.0 / static_cast<double>(fan)));
  }
};

// A parameter is divided, sent and saved in rows: a table's own, or else single elements.
struct Parameter {
  enum class Kind {
    dense,
    table,   // only the rows that a batch looks up are read and updated
    buffer,  // has no gradient; every worker computes the same value
  };

  std::string name;
  Shape shape;
  Kind kind = Kind::dense;
  Initializer initializer{};
  int input = -1;  // whose ids pick a table's rows

  bool frozen = false;
  double lr_scale = 1;
  std::optional<double> weight_decay{};  // in place of the optimizer's

  bool is_table() const { return kind == Kind::table; }
  bool is_trained() const { return kind != Kind::buffer && !frozen; }
  bool is_trained_dense() const { return is_trained() && !is_table(); }
  int64_t size() const { return element_count(shape); }
  int64_t row_width() const { return is_table() ? shape[1] : 1; }
  int64_t row_count() const { return size() / row_width(); }
};

}  // namespace disttrain
