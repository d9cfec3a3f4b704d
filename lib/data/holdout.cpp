#include "data/holdout.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "data/sampler.h"

namespace disttrain {
namespace {

constexpr int64_t chunk = 1 << 16;

}  // namespace

void Validation::declare(Options& options) {
  options
      .add("share", share,
           "The share held out: of samples, of groups, or the latest by `time`. `auto` takes the "
           "data's own validation part, or 0.1 if it has no held-out part at all.",
           below_one)
      .words = {"auto", "test"};
  options.add("path", path, "Validation data, in the form of the training data.");
  options.add("time", time, "A column of dates or numbers: the latest rows are held out.");
  options.add("from", from, "With `time`: the first date or number that is held out.")
      .takes_numbers = true;
  options.add("group", group, "A column: rows with the same value stay together.");
}

void Validation::check() const {
  if (!from.empty() && time.empty()) throw OptionError("time", "`from` needs this column");
  if (!time.empty() && !group.empty()) throw OptionError("group", "give this or time, not both");
  if (!path.empty() && (!column().empty() || !is_auto())) {
    throw OptionError("path", "this is the whole validation part: give nothing beside it");
  }
  if (!is_auto() && !from.empty()) throw OptionError("share", "give this or from, not both");
  if (!column().empty() && (is_test() || wanted_share() == 0)) {
    throw OptionError("share", "with a column, this must be a number above 0");
  }
}

const char* Validation::option_for(const Json& bare) const {
  if (bare.is_number() || bare == "auto" || bare == "test") return "share";
  return bare.is_string() ? "path" : nullptr;
}

int64_t Validation::wanted_count(int64_t count) const {
  if (wanted_share() == 0 || count < 2) return 0;
  return std::clamp<int64_t>(std::llround(wanted_share() * static_cast<double>(count)), 1,
                             count - 1);
}

void Holdout::declare(Options& options) {
  options.add("validation", validation,
              "The validation part. A bare number, `\"auto\"` or `\"test\"` is its `share`, and "
              "other text its `path`.");
  options.add("seed", seed, "Fixes the held-out part, whatever the run's own seed.");
}

void Holdout::refuse_columns() const {
  if (validation.column().empty()) return;
  throw OptionError("validation",
                    "this data has no columns to divide it by: give a share or a path");
}

void Holdout::refuse_path() const {
  if (!validation.path.empty()) throw OptionError("validation", "this data has no files");
}

void Holdout::draw(std::span<Split> splits) const {
  const auto has = [&](Split split) { return std::ranges::find(splits, split) != splits.end(); };
  if (validation.is_auto() && (has(Split::validation) || has(Split::test))) return;
  std::ranges::replace(splits, Split::validation, Split::none);
  if (validation.is_test()) return;

  const int64_t count = std::ranges::count(splits, Split::train);
  const int64_t wanted = validation.wanted_count(count);
  if (wanted == 0) return;
  const Permutation order(count, Random(seed)["validation"]);
  std::vector<int64_t> places;
  int64_t candidate = 0;
  for (Split& split : splits) {
    if (split != Split::train) continue;
    if (candidate % chunk == 0) order.take({candidate, std::min(count, candidate + chunk)}, places);
    if (places[candidate++ % chunk] < wanted) split = Split::validation;
  }
}

void Holdout::write(std::span<const Split> splits, ArrayWriter& arrays) const {
  if (validation.is_test() && std::ranges::find(splits, Split::test) == splits.end()) {
    throw OptionError("validation", "the data has no test part");
  }
  for (const Split split : {Split::train, Split::validation, Split::test}) {
    const Split source = split == Split::validation && validation.is_test() ? Split::test : split;
    const Spool<int64_t> spool = arrays.spool<int64_t>(split_array(split));
    std::vector<int64_t> samples;
    for (int64_t sample = 0; sample < std::ssize(splits); ++sample) {
      if (splits[sample] == source) samples.push_back(sample);
      if (std::ssize(samples) == chunk) spool.append(std::exchange(samples, {}));
    }
    spool.append(samples);
  }
}

std::string split_array(Split split) { return fmt::format("split.{}", name_of(split)); }

}  // namespace disttrain
