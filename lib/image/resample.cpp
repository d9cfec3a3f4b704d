#include <algorithm>
#include <array>
#include <cmath>

#include "core/simd.h"
#include "image/picture.h"

namespace disttrain {
namespace {

// For each output position along one axis: the first input that it reads, and `taps` weights.
struct Filter {
  int64_t taps;
  std::vector<int64_t> first;
  std::vector<float> weights;

  Filter(double start, double length, int64_t inputs, int64_t outputs) {
    const double step = length / static_cast<double>(outputs);
    const double reach = std::max(step, 1.0);
    taps = std::min(inputs, static_cast<int64_t>(std::ceil(2 * reach)));
    for (int64_t out = 0; out < outputs; ++out) {
      const double centre = start + (static_cast<double>(out) + 0.5) * step - 0.5;
      first.push_back(
          std::clamp<int64_t>(std::lrint(std::floor(centre - reach)) + 1, 0, inputs - taps));
      float total = 0;
      for (int64_t at = first.back(); at < first.back() + taps; ++at) {
        const double weight = 1 - std::abs(static_cast<double>(at) - centre) / reach;
        total += weights.emplace_back(static_cast<float>(std::max(weight, 1e-9)));
      }
      for (float& weight : std::span(weights).last(taps)) weight /= total;
    }
  }
};

// Channels go four at a time, so each row has room for three more.
constexpr int64_t lanes = 4;

DISTTRAIN_VECTORIZED void resample_rows(PictureView picture, const Filter& down,
                                        const Filter& across, Picture& out) {
  const int64_t channels = picture.channels;
  const int64_t begin = across.first.front() * channels;
  const int64_t length = (across.first.back() + across.taps) * channels - begin;
  const int64_t out_length = out.size.width * channels;
  std::vector<float> blended_row(length + lanes);
  std::vector<float> scaled_row(out_length + lanes);
  float* __restrict blended = blended_row.data();
  float* __restrict scaled = scaled_row.data();

  for (int64_t y = 0; y < out.size.height; ++y) {
    std::fill_n(blended, length, 0);
    for (int64_t tap = 0; tap < down.taps; ++tap) {
      const uint8_t* row =
          &picture.pixels[(down.first[y] + tap) * picture.size.width * channels + begin];
      const float weight = down.weights[y * down.taps + tap];
      for (int64_t i = 0; i < length; ++i) blended[i] += weight * static_cast<float>(row[i]);
    }
    for (int64_t x = 0; x < out.size.width; ++x) {
      const float* weights = &across.weights[x * across.taps];
      for (int64_t channel = 0; channel < channels; channel += lanes) {
        const float* from = blended + across.first[x] * channels - begin + channel;
        std::array<float, lanes> sum{};
        for (int64_t tap = 0; tap < across.taps; ++tap, from += channels) {
#pragma omp simd
          for (int64_t i = 0; i < lanes; ++i) sum[i] += weights[tap] * from[i];
        }
        std::ranges::copy(sum, scaled + x * channels + channel);
      }
    }
    uint8_t* __restrict row = &out.pixels[y * out_length];
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): none is negative, and this vectorises.
    for (int64_t i = 0; i < out_length; ++i) row[i] = static_cast<uint8_t>(scaled[i] + 0.5F);
  }
}

}  // namespace

Picture resample(PictureView picture, Box box, Size size) {
  Picture out{size, picture.channels, std::vector<uint8_t>(size.area() * picture.channels)};
  resample_rows(picture, Filter(box.top, box.height, picture.size.height, size.height),
                Filter(box.left, box.width, picture.size.width, size.width), out);
  return out;
}

}  // namespace disttrain
