#pragma once

#include <cmath>

#include "core/json.h"
#include "graph/signature.h"
#include "table/table.h"

namespace disttrain {

// The first rows of every table.
inline constexpr int32_t missing_row = 0;
inline constexpr int32_t unseen_row = 1;
inline constexpr int32_t reserved_rows = 2;

// Of a dense feature, so that no value overflows a float, or its square.
inline constexpr double largest_value = 1e12;

// One thing that a model sees of a row, with all that was fitted for it.
struct Feature {
  enum class Kind {
    number,
    absence,  // 1 where a number is missing
    category,
    bucket,
    date_part,
    cross,
    list,
    text,
  };

  Kind kind = Kind::number;
  std::string name{};
  std::string column{};

  // A number is (x - mean) / deviation, after its logarithm; `fill` is x where it is missing.
  bool log = false;
  double mean = 0;
  double deviation = 1;
  double fill = 0;
  bool is_flag = false;  // all were 0 or 1

  std::vector<double> boundaries{};
  std::string part{};
  std::vector<Feature> crossed{};

  int64_t hash = 0;       // rows to hash into, in place of a vocabulary
  int64_t min_count = 0;  // for a value to join the vocabulary; 0 if none ever does
  int64_t max_size = 0;
  std::string separator{};
  Pooling pooling = Pooling::mean;
  int64_t max_length = 0;

  StringIndex vocabulary{};  // kept apart from the rest, as a list of ids

  bool is_dense() const { return kind == Kind::number || kind == Kind::absence; }
  bool is_bag() const { return kind == Kind::list || kind == Kind::text; }
  bool has_vocabulary() const { return (kind == Kind::category || is_bag()) && hash == 0; }

  Input input() const;

  // For each row of a block: a dense feature's value, or the row of its table.
  std::vector<float> values(const Table& table, const Table::Block& block) const;
  std::vector<int32_t> rows(const Table& table, const Table::Block& block) const;

  int32_t row_of(std::string_view id) const;

  // The one id of a category's cell, the items of a list, or the words of a text.
  void for_each_id(const Cells& cells, int32_t code,
                   const std::function<void(std::string_view)>& visit) const;
};

Json describe_features(const std::vector<Feature>& features);

// Each feature, and after a cross its parts.
std::vector<Feature*> with_crossed(std::vector<Feature>& features);

// From a run's preprocessing, with their vocabularies.
inline constexpr const char* features_name = "features";
std::vector<Feature> load_features(const Arrays& fitted);

inline double signed_log(double x) { return std::copysign(std::log1p(std::abs(x)), x); }

const Words& date_parts();
// From 0: years since 1900, months since January, days since the first or Monday, or hours.
int32_t part_of_date(std::string_view part, double seconds);

}  // namespace disttrain
