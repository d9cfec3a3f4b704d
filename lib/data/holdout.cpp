#include "data/holdout.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/sampler.h"

namespace disttrain {
namespace {

constexpr double default_share = 0.1;

}  // namespace

void Holdout::declare(Options& options) {
  options
      .add("validation", validation,
           "The share held out for validation. `auto` takes the data's own validation part, or "
           "0.1 if it has no held-out part at all.",
           below_one)
      .words = {"auto", "test"};
  options.add("seed", seed, "Fixes the held-out part, whatever the run's own seed.");
}

std::vector<bool> Holdout::choose(int64_t count, bool needed) const {
  const double share = is_auto() && needed ? default_share : validation.number;
  std::vector<bool> chosen(count);
  if (share == 0 || count < 2) return chosen;
  const int64_t wanted = std::llround(share * static_cast<double>(count));
  std::vector<int64_t> picks;
  Permutation(count, Random(seed)["validation"])
      .take({0, std::clamp<int64_t>(wanted, 1, count - 1)}, picks);
  for (const int64_t pick : picks) chosen[pick] = true;
  return chosen;
}

Splits Splits::consecutive(int64_t train_count, int64_t test_count) {
  Splits splits{.train = std::vector<int64_t>(train_count),
                .test = std::vector<int64_t>(test_count)};
  std::iota(splits.train.begin(), splits.train.end(), 0);
  std::iota(splits.test.begin(), splits.test.end(), train_count);
  return splits;
}

void Splits::apply(const Holdout& holdout) {
  if (holdout.is_test()) {
    if (test.empty()) throw OptionError("validation", "the data has no test part");
    validation = test;
    return;
  }
  if (holdout.is_auto() && !validation.empty()) return;
  validation.clear();
  const std::vector<int64_t> candidates = std::exchange(train, {});
  const std::vector<bool> chosen = holdout.choose(std::ssize(candidates), test.empty());
  for (size_t i = 0; i < candidates.size(); ++i) {
    (chosen[i] ? validation : train).push_back(candidates[i]);
  }
}

void Splits::write(ArrayWriter& arrays) const {
  arrays.add(split_array(Split::train), train);
  arrays.add(split_array(Split::validation), validation);
  arrays.add(split_array(Split::test), test);
}

std::string split_array(Split split) { return fmt::format("split.{}", name_of(split)); }

}  // namespace disttrain
