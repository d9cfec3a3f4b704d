#include "features/training_rows.h"

#include <algorithm>
#include <cmath>

namespace disttrain {
namespace {

// To a float's precision, at any magnitude.
double rounded(long double value) {
  int exponent = 0;
  const auto fraction = static_cast<float>(std::frexp(value, &exponent));
  return std::ldexp(double{fraction}, exponent);
}

}  // namespace

bool TrainingRows::has_any(const Table::Block& block) const {
  const std::span<const Split> own = block.rows.of(splits);
  return std::ranges::find(own, Split::train) != own.end();
}

std::vector<double> TrainingRows::sorted_sample(
    const std::string& column, const std::function<double(const Cells&, int32_t)>& value_of) const {
  const int64_t step = divide_up(std::ssize(splits), 1'000'000) | 1;
  std::vector<double> sample;
  for (const Table::Block& block : table.blocks()) {
    if (!has_any(block)) continue;
    const Cells cells = table.read(block, column);
    for (int64_t row = round_up(block.rows.begin, step); row < block.rows.end; row += step) {
      if (splits[row] != Split::train) continue;
      const double value = value_of(cells, cells.codes()[row - block.rows.begin]);
      if (!std::isnan(value)) sample.push_back(value);
    }
  }
  std::ranges::sort(sample);
  return sample;
}

void Moments::add(double value, int64_t times) {
  if (count_ == 0) origin_ = value;
  count_ += times;
  const long double x = value - origin_;
  sums_[0] += times * x;
  sums_[1] += times * x * x;
  sums_[2] += times * x * x * x;
}

// The mean keeps as many digits as the deviation needs, and is rounded to a power of two below
// that.
double Moments::mean() const {
  if (count_ == 0) return 0;
  const long double exact = origin_ + sums_[0] / count_;
  if (variance() == 0) return static_cast<double>(exact);
  const long double unit = std::ldexp(1.0L, std::ilogb(deviation()) - 24);
  return static_cast<double>(std::round(exact / unit) * unit);
}

long double Moments::variance() const {
  return count_ == 0 ? 0 : std::max(0.0L, sums_[1] / count_ - std::pow(sums_[0] / count_, 2));
}

double Moments::deviation() const { return variance() > 0 ? rounded(std::sqrt(variance())) : 1; }

double Moments::skewness() const {
  if (variance() == 0) return 0;
  const long double shift = sums_[0] / count_;
  const long double third = sums_[2] / count_ - 3 * shift * variance() - shift * shift * shift;
  return static_cast<double>(third / std::pow(variance(), 1.5L));
}

}  // namespace disttrain
