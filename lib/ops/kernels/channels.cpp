#include "ops/kernels/channels.h"

#include <algorithm>

#include "core/parallel.h"
#include "core/simd.h"

namespace disttrain::kernels {
namespace {

// A narrow row would not fill a vector. So several rows are taken as one line, and per-channel
// values are repeated along it. A chunk is few enough lines to sum in floats.
struct Lines {
  explicit Lines(Extent matrix)
      : size(matrix.rows * matrix.channels),
        channels(matrix.channels),
        length(channels * divide_up(128, channels)),
        chunk(length * 128) {}

  AlignedFloats repeat(const float* per_channel, float otherwise = 0) const {
    AlignedFloats line(length, otherwise);
    for (int64_t at = 0; per_channel != nullptr && at < length; at += channels) {
      std::copy_n(per_channel, channels, &line[at]);
    }
    return line;
  }

  // Calls body(at, i) for each element `at` of the range, whose place in its line is i.
  template <class Body>
  void each(Range range, const Body& body) const {
    for (int64_t start = range.begin; start < range.end; start += length) {
      const int64_t count = std::min(length, range.end - start);
#pragma GCC ivdep
      for (int64_t i = 0; i < count; ++i) body(start + i, i);
    }
  }

  // Lets body(range, sums) add each chunk into {2, channels} sums of its own, then adds those.
  template <class Body>
  std::vector<double> sum_chunks(const Body& body) const {
    const int64_t width = 2 * channels;
    std::vector<double> sums(std::max<int64_t>(1, divide_up(size, chunk)) * width);
    for_each_chunk(size, chunk,
                   [&](Range range) { body(range, &sums[range.begin / chunk * width]); });
    for (int64_t start = width; start < std::ssize(sums); start += width) {
      for (int64_t i = 0; i < width; ++i) sums[i] += sums[start + i];
    }
    sums.resize(width);
    return sums;
  }

  template <class Line>
  void fold(const Line& line, double* per_channel) const {
    for (int64_t start = 0; start < length; start += channels) {
      for (int64_t c = 0; c < channels; ++c) per_channel[c] += line[start + c];
    }
  }

  int64_t size;
  int64_t channels;
  int64_t length;
  int64_t chunk;
};

// Calls body with each flag as a compile-time constant, so that loops hold no branch.
template <class Body>
void with_flags(bool first, bool second, const Body& body) {
  if (first) {
    second ? body.template operator()<true, true>() : body.template operator()<true, false>();
  } else {
    second ? body.template operator()<false, true>() : body.template operator()<false, false>();
  }
}

// One expression for the forward pass and for gates, so that both round alike.
float scaled(float x, float scale, float shift) { return x * scale + shift; }

float through(Gate gate, int64_t i, float x, float gradient) {
  return scaled(x, gate.scale[i], gate.shift[i]) > 0 ? gradient : 0;
}

DISTTRAIN_VECTORIZED void affine_chunk(Lines lines, Range range, const float* x, Affine terms,
                                       float* out) {
  with_flags(terms.residual != nullptr, terms.relu, [&]<bool residual, bool relu> {
    lines.each(range, [&](int64_t at, int64_t i) {
      float y = scaled(x[at], terms.scale[i], terms.shift[i]);
      if constexpr (residual) y += terms.residual[at];
      out[at] = relu && y < 0 ? 0 : y;  // keeps a NaN
    });
  });
}

// In doubles, so that the statistics round to the same floats however a batch is divided. A last
// bit would flip some ReLUs further on, which a deep network magnifies a thousandfold.
DISTTRAIN_VECTORIZED void moments_chunk(Lines lines, Range range, const float* x, double* sums) {
  std::vector<double, LineAllocator<double>> first(lines.length, 0);
  auto second = first;
  const int64_t length = lines.length;
  int64_t start = range.begin;
  for (; start + 4 * length <= range.end; start += 4 * length) {
    lines.each({start, start + length}, [&](int64_t at, int64_t i) {
      const double a = x[at];
      const double b = x[at + length];
      const double c = x[at + 2 * length];
      const double d = x[at + 3 * length];
      first[i] += (a + b) + (c + d);
      second[i] += (a * a + b * b) + (c * c + d * d);
    });
  }
  lines.each({start, range.end}, [&](int64_t at, int64_t i) {
    first[i] += x[at];
    second[i] += double{x[at]} * x[at];
  });
  lines.fold(first, sums);
  lines.fold(second, sums + lines.channels);
}

DISTTRAIN_VECTORIZED void gradient_sums_chunk(Lines lines, Range range, const float* gradient,
                                              GradientTerms terms, double* sums) {
  AlignedFloats first(lines.length, 0);
  AlignedFloats second(lines.length, 0);
  const auto sum = [&]<bool relu, bool centred, bool gated = false> {
    lines.each(range, [&](int64_t at, int64_t i) {
      float g = gradient[at];
      if constexpr (relu) terms.masked[at] = g = terms.relu_output[at] > 0 ? g : 0;
      if constexpr (gated) g = through(terms.gate, i, terms.x[at], g);
      first[i] += g;
      if constexpr (centred) second[i] += g * (terms.x[at] - terms.mean[i]);
    });
  };
  terms.gate.scale != nullptr ? sum.template operator()<false, true, true>()
                              : with_flags(terms.relu_output != nullptr, terms.x != nullptr, sum);
  lines.fold(first, sums);
  lines.fold(second, sums + lines.channels);
}

DISTTRAIN_VECTORIZED void norm_gradient_chunk(Lines lines, Range range, const float* gradient,
                                              const float* x, NormGradient terms, float* out) {
  with_flags(terms.gate.scale != nullptr, false, [&]<bool gated, bool> {
    lines.each(range, [&](int64_t at, int64_t i) {
      const float g = gated ? through(terms.gate, i, x[at], gradient[at]) : gradient[at];
      out[at] = g * terms.gradient_scale[i] + (x[at] - terms.mean[i]) * terms.centred_scale[i] +
                terms.shift[i];
    });
  });
}

// A gate's values, repeated along a line.
struct LineGate {
  LineGate(const Lines& lines, Gate gate) {
    if (gate.scale == nullptr) return;
    scale = lines.repeat(gate.scale);
    shift = lines.repeat(gate.shift);
  }
  Gate view() const { return scale.empty() ? Gate{} : Gate{scale.data(), shift.data()}; }

  AlignedFloats scale;
  AlignedFloats shift;
};

}  // namespace

void affine(Extent extent, const float* x, Affine terms, float* out) {
  const Lines lines(extent);
  const AlignedFloats scale = lines.repeat(terms.scale, 1);
  const AlignedFloats shift = lines.repeat(terms.shift);
  terms.scale = scale.data();
  terms.shift = shift.data();
  for_each_chunk(lines.size, lines.chunk,
                 [&](Range range) { affine_chunk(lines, range, x, terms, out); });
}

std::vector<double> moments(Extent extent, const float* x) {
  const Lines lines(extent);
  return lines.sum_chunks([&](Range range, double* sums) { moments_chunk(lines, range, x, sums); });
}

std::vector<double> gradient_sums(Extent extent, const float* gradient, GradientTerms terms) {
  const Lines lines(extent);
  const AlignedFloats mean = lines.repeat(terms.mean);
  const LineGate gate(lines, terms.gate);
  terms.mean = mean.data();
  terms.gate = gate.view();
  return lines.sum_chunks(
      [&](Range range, double* sums) { gradient_sums_chunk(lines, range, gradient, terms, sums); });
}

void norm_gradient(Extent extent, const float* gradient, const float* x, NormGradient terms,
                   float* out) {
  const Lines lines(extent);
  const AlignedFloats mean = lines.repeat(terms.mean);
  const AlignedFloats gradient_scale = lines.repeat(terms.gradient_scale);
  const AlignedFloats centred_scale = lines.repeat(terms.centred_scale);
  const AlignedFloats shift = lines.repeat(terms.shift);
  const LineGate gate(lines, terms.gate);
  terms = {mean.data(), gradient_scale.data(), centred_scale.data(), shift.data(), gate.view()};
  for_each_chunk(lines.size, lines.chunk,
                 [&](Range range) { norm_gradient_chunk(lines, range, gradient, x, terms, out); });
}

}  // namespace disttrain::kernels
