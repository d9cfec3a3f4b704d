#include "gpu/kernels/channels.h"

#include <cmath>

#include "gpu/kernels/pack.h"

namespace disttrain::gpu {
namespace {

using kernels::Extent;

struct alignas(pack_bytes) Pair {
  double first;
  double second;
};

// Two sums for each channel, first over chunks of rows.
struct Chunks {
  Extent extent;
  int64_t count = 0;
  DeviceArray<Pair> sums{};  // {count, channels}
};

template <int lanes>
struct Terms {
  Floats<lanes> first;
  Floats<lanes> factor;  // the second sum is of first * factor
};

// A chunk has every count-th row, so that neighbouring threads read neighbouring memory. fp32 sums
// in doubles, as on the CPU, so that the statistics do not depend on how a batch is divided.
template <class T, int lanes, class Read>
Chunks sum_chunks(const Device& device, Extent extent, const Read& read) {
  using Sum = std::conditional_t<std::is_same_v<T, float>, double, float>;
  constexpr int64_t enough_threads = 1 << 16;
  constexpr int rows_at_once = 4;  // so that enough loads are under way
  const int64_t packs = extent.channels / lanes;
  const int64_t count =
      std::clamp<int64_t>(divide_up(extent.rows, 16), 1, divide_up(enough_threads, packs));
  Chunks chunks{extent, count, {device, static_cast<size_t>(count * extent.channels)}};
  Pair* out = chunks.sums.data();
  for_each(device, count * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t channel = index % packs * lanes;
    std::array<Sum, lanes> first{};
    std::array<Sum, lanes> second{};
    const auto add = [&](const Terms<lanes>& terms) {
      for (int lane = 0; lane < lanes; ++lane) {
        first[lane] += terms.first[lane];
        second[lane] += Sum{terms.first[lane]} * terms.factor[lane];
      }
    };
    int64_t row = index / packs;
    for (; row + (rows_at_once - 1) * count < extent.rows; row += rows_at_once * count) {
      std::array<Terms<lanes>, rows_at_once> some;
      for (int i = 0; i < rows_at_once; ++i)
        some[i] = read((row + i * count) * extent.channels + channel, channel);
      for (const Terms<lanes>& terms : some) add(terms);
    }
    for (; row < extent.rows; row += count) add(read(row * extent.channels + channel, channel));
    for (int lane = 0; lane < lanes; ++lane)
      out[index * lanes + lane] = {first[lane], second[lane]};
  });
  return chunks;
}

// For each channel, calls own(channel, this worker's sums), and all(channel, all workers' sums),
// whose third is the count of rows.
template <class Own, class All>
void finish_sums(const Device& device, const Chunks& chunks, const SumAcross& across,
                 const Own& own, const All& all) {
  const int64_t channels = chunks.extent.channels;
  const auto rows = static_cast<double>(chunks.extent.rows);
  const Pair* partial = chunks.sums.data();
  const DeviceArray<Sums> memory(device, across ? channels : 0);
  Sums* shared = across ? memory.data() : nullptr;
  sum_each(
      device, channels, chunks.count,
      [=] DISTTRAIN_PORTABLE(int64_t channel, int64_t chunk) {
        const Pair pair = partial[chunk * channels + channel];
        return Sums{pair.first, pair.second};
      },
      [=] DISTTRAIN_PORTABLE(int64_t channel, Sums sums) {
        sums.third = rows;
        own(channel, sums);
        if (shared == nullptr) return all(channel, sums);
        shared[channel] = sums;
      });
  if (!across) return;
  across({reinterpret_cast<double*>(shared), static_cast<size_t>(3 * channels)});
  for_each(device, channels,
           [=] DISTTRAIN_PORTABLE(int64_t channel) { all(channel, shared[channel]); });
}

struct Nothing {
  DISTTRAIN_PORTABLE void operator()(int64_t /*channel*/, Sums /*sums*/) const {}
};

// The forward pass and this gate must round alike, so both name the fused operation.
template <int lanes>
DISTTRAIN_PORTABLE void pass_gate(kernels::Gate gate, int64_t channel, const Floats<lanes>& x,
                                  Floats<lanes>& gradient) {
  if (gate.scale == nullptr) return;
  const auto scale = load<lanes, float>(gate.scale, channel);
  const auto shift = load<lanes, float>(gate.shift, channel);
  for (int lane = 0; lane < lanes; ++lane) {
    if (!(std::fma(x[lane], scale[lane], shift[lane]) > 0)) gradient[lane] = 0;
  }
}

template <class T, int lanes>
void affine_as(const Device& device, Extent extent, const void* x, Affine terms, void* out) {
  const int64_t packs = extent.channels / lanes;
  for_each(device, extent.rows * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t channel = index % packs * lanes;
    auto y = load<lanes, T>(x, index * lanes);
    const auto residual = load<lanes, T>(terms.residual, index * lanes);
    const auto scale = load<lanes, float>(terms.scale, channel, 1);
    const auto shift = load<lanes, float>(terms.shift, channel);
    for (int lane = 0; lane < lanes; ++lane) {
      const float value = std::fma(y[lane], scale[lane], shift[lane]) + residual[lane];
      y[lane] = terms.relu && value < 0 ? 0 : value;  // keeps a NaN
    }
    store<lanes, T>(y, out, index * lanes);
  });
}

template <class T, int lanes>
Chunks moments_as(const Device& device, Extent extent, const void* x) {
  return sum_chunks<T, lanes>(device, extent, [=] DISTTRAIN_PORTABLE(int64_t at, int64_t) {
    const auto values = load<lanes, T>(x, at);
    return Terms<lanes>{values, values};
  });
}

// Of the gradient g from before the ReLU, and of g * (x - mean).
template <class T, int lanes>
Chunks gradient_sums_as(const Device& device, Extent extent, Backflow flow, const float* means) {
  return sum_chunks<T, lanes>(device, extent, [=] DISTTRAIN_PORTABLE(int64_t at, int64_t channel) {
    Terms<lanes> terms{load<lanes, T>(flow.gradient, at), load<lanes, T>(flow.x, at)};
    const auto output = load<lanes, T>(flow.relu_output, at, 1);
    const auto mean = load<lanes, float>(means, channel);
    pass_gate<lanes>(flow.gate, channel, terms.factor, terms.first);
    for (int lane = 0; lane < lanes; ++lane) {
      if (!(output[lane] > 0)) terms.first[lane] = 0;
      terms.factor[lane] -= mean[lane];
    }
    if (flow.relu_output != nullptr) store<lanes, T>(terms.first, flow.masked, at);
    return terms;
  });
}

template <class T, int lanes>
void norm_gradient_as(const Device& device, Extent extent, Backflow flow, kernels::NormTerms terms,
                      void* out) {
  const int64_t packs = extent.channels / lanes;
  const void* gradient = flow.relu_output != nullptr ? flow.masked : flow.gradient;
  for_each(device, extent.rows * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t channel = index % packs * lanes;
    auto g = load<lanes, T>(gradient, index * lanes);
    const auto x = load<lanes, T>(flow.x, index * lanes);
    pass_gate<lanes>(flow.gate, channel, x, g);
    const auto mean = load<lanes, float>(terms.mean, channel);
    const auto scale = load<lanes, float>(terms.scale, channel);
    const auto centred_scale = load<lanes, float>(terms.centred_scale, channel);
    const auto offset = load<lanes, float>(terms.offset, channel);
    for (int lane = 0; lane < lanes; ++lane)
      g[lane] = g[lane] * scale[lane] + (x[lane] - mean[lane]) * centred_scale[lane] + offset[lane];
    store<lanes, T>(g, out, index * lanes);
  });
}

Chunks gradient_sums(const Device& device, Layout layout, Backflow flow, const float* means) {
  Chunks chunks{};
  with_packs(layout.format, layout.extent.channels,
             {flow.gradient, flow.relu_output, flow.masked, flow.x}, [&]<class T, int lanes> {
               chunks = gradient_sums_as<T, lanes>(device, layout.extent, flow, means);
             });
  return chunks;
}

}  // namespace

void affine(const Device& device, Layout layout, const void* x, Affine terms, void* out) {
  with_packs(
      layout.format, layout.extent.channels, {x, terms.residual, out},
      [&]<class T, int lanes> { affine_as<T, lanes>(device, layout.extent, x, terms, out); });
}

void undo_bias(const Device& device, Layout layout, Backflow flow, float* bias_gradient) {
  const Chunks chunks = gradient_sums(device, layout, flow, nullptr);
  if (bias_gradient == nullptr) return;
  const auto keep = [=] DISTTRAIN_PORTABLE(int64_t channel, Sums sums) {
    bias_gradient[channel] = static_cast<float>(sums.first);
  };
  finish_sums(device, chunks, {}, keep, Nothing());
}

void prepare_norm(const Device& device, Layout layout, const void* x, Norm norm,
                  const SumAcross& across) {
  if (!norm.observes) {
    return for_each(device, layout.extent.channels, [=] DISTTRAIN_PORTABLE(int64_t c) {
      norm.terms.set_forward(c, {norm.running_mean[c], norm.running_var[c]}, norm.eps,
                             norm.weight[c], norm.bias[c]);
    });
  }
  Chunks chunks{};
  with_packs(layout.format, layout.extent.channels, {x},
             [&]<class T, int lanes> { chunks = moments_as<T, lanes>(device, layout.extent, x); });
  finish_sums(device, chunks, across, Nothing(), [=] DISTTRAIN_PORTABLE(int64_t c, Sums sums) {
    const kernels::Moments moments = kernels::observe(sums.first, sums.second, sums.third,
                                                      norm.running_mean[c], norm.running_var[c]);
    norm.terms.set_forward(c, moments, norm.eps, norm.weight[c], norm.bias[c]);
  });
}

void undo_norm(const Device& device, Layout layout, Backflow flow, Norm norm,
               const SumAcross& across, void* x_gradient) {
  finish_sums(
      device, gradient_sums(device, layout, flow, norm.terms.mean),
      norm.observes ? across : SumAcross(),
      [=] DISTTRAIN_PORTABLE(int64_t c, Sums sums) {
        if (norm.bias_gradient != nullptr) norm.bias_gradient[c] = static_cast<float>(sums.first);
        if (norm.weight_gradient != nullptr)
          norm.weight_gradient[c] =
              static_cast<float>(sums.second * norm.terms.inverse_deviation[c]);
      },
      [=] DISTTRAIN_PORTABLE(int64_t c, Sums sums) {
        if (!norm.observes) return;
        norm.terms.set_backward(c, sums.first, sums.second * norm.terms.inverse_deviation[c],
                                sums.third);
      });
  with_packs(layout.format, layout.extent.channels,
             {flow.gradient, flow.masked, flow.x, x_gradient}, [&]<class T, int lanes> {
               norm_gradient_as<T, lanes>(device, layout.extent, flow, norm.terms, x_gradient);
             });
}

}  // namespace disttrain::gpu
