#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/options.h"
#include "data/arrays.h"
#include "data/batch.h"

namespace disttrain {

// The user's choice of a validation part.
struct Holdout {
  NumberOrWord validation{.word = "auto"};
  int64_t seed = 0;

  void declare(Options& options);

  bool is_auto() const { return validation.word == "auto"; }
  bool is_test() const { return validation.word == "test"; }

  // Which of `count` candidates to hold out: none unless a share was given, or `needed`.
  std::vector<bool> choose(int64_t count, bool needed) const;
};

// The samples of each split, as the source gives them.
struct Splits {
  std::vector<int64_t> train{};
  std::vector<int64_t> validation{};
  std::vector<int64_t> test{};

  // The first `train_count` samples train, and the `test_count` after them test.
  static Splits consecutive(int64_t train_count, int64_t test_count);

  void apply(const Holdout& holdout);
  void write(ArrayWriter& arrays) const;
};

// A split's array, as Splits::write names it.
std::string split_array(Split split);

}  // namespace disttrain
