#pragma once

#include "config/options.h"
#include "data/arrays.h"
#include "data/batch.h"

namespace disttrain {

// The user's choice of a validation part.
struct Validation : Configurable {
  NumberOrWord share{.word = "auto"};
  fs::path path;
  std::string time;
  std::string from;
  std::string group;

  void declare(Options& options) override;
  void check() const override;
  const char* option_for(const Json& bare) const override;

  bool is_auto() const { return share.word == "auto"; }
  bool is_test() const { return share.word == "test"; }
  bool is_default() const { return is_auto() && path.empty() && column().empty(); }
  // The column that decides, if one does.
  const std::string& column() const { return time.empty() ? group : time; }
  // The share given, or else the default.
  double wanted_share() const { return share.word.empty() ? share.number : 0.1; }
  // How many of `count` candidates that is: some, but never all.
  int64_t wanted_count(int64_t count) const;
};

struct Holdout {
  Validation validation;
  int64_t seed = 0;

  void declare(Options& options);

  // For data without columns, or without files.
  void refuse_columns() const;
  void refuse_path() const;

  // Moves a seeded share of the training samples to validation, if the choice and the parts that
  // the data came with call for it.
  void draw(std::span<Split> splits) const;

  // Lists each split's samples, in order.
  void write(std::span<const Split> splits, ArrayWriter& arrays) const;
};

// A split's array, as Holdout::write names it.
std::string split_array(Split split);
inline std::span<const int64_t> samples_of(const Arrays& arrays, Split split) {
  return arrays.get<int64_t>(split_array(split));
}

}  // namespace disttrain
