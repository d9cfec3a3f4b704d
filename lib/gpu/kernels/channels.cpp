#include "gpu/kernels/channels.h"

#include <cmath>

#include "gpu/kernels/columns.h"

namespace disttrain::gpu {
namespace {

using kernels::Extent;

// fp32 sums in doubles, as on the CPU, so that the statistics do not depend on how a batch is
// divided.
template <class T, int lanes>
struct LaneSums {
  using Sum = std::conditional_t<std::is_same_v<T, float>, double, float>;

  DISTTRAIN_PORTABLE void add(int lane, float value, float factor) {
    pairs[lane].first += value;
    pairs[lane].second += Sum{value} * factor;
  }

  std::array<Pair<Sum>, lanes> pairs{};
};

// For each channel, calls own(channel, this worker's sums), and all(channel, all workers' sums),
// whose third is the count of rows.
template <class Own, class All>
void finish_sums(const Device& device, const ChunkSums& chunks, const SumAcross& across,
                 const Own& own, const All& all) {
  const int64_t channels = chunks.channels;
  const int64_t count = chunks.chunks;
  const auto rows = static_cast<double>(chunks.rows);
  const Pair<double>* partial = chunks.pairs.data();
  const DeviceArray<Sums> memory(device, across ? channels : 0);
  Sums* shared = across ? memory.data() : nullptr;
  sum_each(
      device, channels, count,
      [=] DISTTRAIN_PORTABLE(int64_t channel, int64_t chunk) {
        const Pair<double> pair = partial[channel * count + chunk];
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

// The forward pass and this must round alike, so both name the fused operation.
template <int lanes>
struct LaneGate {
  DISTTRAIN_PORTABLE LaneGate(kernels::Gate gate, int64_t channel)
      : is_open(gate.scale == nullptr),
        scale(Pack<float, lanes>::read(gate.scale, channel)),
        shift(Pack<float, lanes>::read(gate.shift, channel)) {}

  DISTTRAIN_PORTABLE bool passes(int lane, float x) const {
    return is_open || std::fma(x, scale[lane], shift[lane]) > 0;
  }

  bool is_open;
  Pack<float, lanes> scale;
  Pack<float, lanes> shift;
};

// Reads one column's pack, in the given row, of each of these matrices.
template <class T, int lanes, class... Arrays>
DISTTRAIN_PORTABLE auto reader(Extent extent, int64_t channel, Arrays... arrays) {
  return [=](int64_t row) {
    return std::array{Pack<T, lanes>::read(arrays, row * extent.channels + channel)...};
  };
}

template <class T, int lanes>
void affine_as(const Device& device, Extent extent, const void* x, Affine terms, void* out) {
  for_columns(device, {extent.rows, extent.channels / lanes},
              [=] DISTTRAIN_PORTABLE(int64_t column, Range rows, int64_t stride) {
                const int64_t channel = column * lanes;
                const auto scale = Pack<float, lanes>::read(terms.scale, channel);
                const auto shift = Pack<float, lanes>::read(terms.shift, channel);
                read_ahead(rows, stride, reader<T, lanes>(extent, channel, x, terms.residual),
                           [&](int64_t row, const auto& packs) {
                             const auto& [value, residual] = packs;
                             Floats<lanes> y;
                             for (int lane = 0; lane < lanes; ++lane) {
                               y[lane] =
                                   std::fma(value[lane], terms.scale == nullptr ? 1 : scale[lane],
                                            shift[lane]) +
                                   residual[lane];
                               if (terms.relu && y[lane] < 0) y[lane] = 0;  // keeps a NaN
                             }
                             store<lanes, T>(y, out, row * extent.channels + channel);
                           });
              });
}

// Of x, and of its square.
template <class T, int lanes>
ChunkSums moments_as(const Device& device, Extent extent, const void* x) {
  return sum_columns<lanes>(device, {extent.rows, extent.channels / lanes},
                            [=] DISTTRAIN_PORTABLE(int64_t column, Range rows, int64_t stride) {
                              LaneSums<T, lanes> sums;
                              read_ahead(rows, stride, reader<T, lanes>(extent, column * lanes, x),
                                         [&](int64_t /*row*/, const auto& packs) {
                                           for (int lane = 0; lane < lanes; ++lane)
                                             sums.add(lane, packs[0][lane], packs[0][lane]);
                                         });
                              return sums.pairs;
                            });
}

ChunkSums moments(const Device& device, Layout layout, const void* x) {
  ChunkSums sums{};
  with_packs(layout.format, layout.extent.channels, {x},
             [&]<class T, int lanes> { sums = moments_as<T, lanes>(device, layout.extent, x); });
  return sums;
}

// Of the gradient g from before the ReLU, and of g * (x - mean).
template <class T, int lanes>
ChunkSums gradient_sums_as(const Device& device, Extent extent, Backflow flow, const float* means) {
  return sum_columns<lanes>(
      device, {extent.rows, extent.channels / lanes},
      [=] DISTTRAIN_PORTABLE(int64_t column, Range rows, int64_t stride) {
        const int64_t channel = column * lanes;
        const LaneGate<lanes> gate(flow.gate, channel);
        const auto mean = Pack<float, lanes>::read(means, channel);
        LaneSums<T, lanes> sums;
        read_ahead(
            rows, stride,
            reader<T, lanes>(extent, channel, flow.gradient, flow.other, flow.relu_output, flow.x),
            [&](int64_t row, const auto& packs) {
              const auto& [gradient, other, output, x] = packs;
              Floats<lanes> g;
              for (int lane = 0; lane < lanes; ++lane) {
                const bool passes =
                    flow.relu_output == nullptr ? gate.passes(lane, x[lane]) : output[lane] > 0;
                g[lane] = passes ? gradient[lane] + other[lane] : 0;
                sums.add(lane, g[lane], x[lane] - mean[lane]);
              }
              if (flow.masked != nullptr)
                store<lanes, T>(g, flow.masked, row * extent.channels + channel);
            });
        return sums.pairs;
      });
}

template <class T, int lanes>
void norm_gradient_as(const Device& device, Extent extent, Backflow flow, kernels::NormTerms terms,
                      void* out) {
  const void* gradients = flow.masked != nullptr ? flow.masked : flow.gradient;
  for_columns(device, {extent.rows, extent.channels / lanes},
              [=] DISTTRAIN_PORTABLE(int64_t column, Range rows, int64_t stride) {
                const int64_t channel = column * lanes;
                const LaneGate<lanes> gate(flow.gate, channel);
                const auto mean = Pack<float, lanes>::read(terms.mean, channel);
                const auto scale = Pack<float, lanes>::read(terms.scale, channel);
                const auto centred_scale = Pack<float, lanes>::read(terms.centred_scale, channel);
                const auto offset = Pack<float, lanes>::read(terms.offset, channel);
                read_ahead(rows, stride, reader<T, lanes>(extent, channel, gradients, flow.x),
                           [&](int64_t row, const auto& packs) {
                             const auto& [gradient, x] = packs;
                             Floats<lanes> g;
                             for (int lane = 0; lane < lanes; ++lane) {
                               g[lane] =
                                   (gate.passes(lane, x[lane]) ? gradient[lane] : 0) * scale[lane] +
                                   (x[lane] - mean[lane]) * centred_scale[lane] + offset[lane];
                             }
                             store<lanes, T>(g, out, row * extent.channels + channel);
                           });
              });
}

ChunkSums gradient_sums(const Device& device, Layout layout, Backflow flow, const float* means) {
  ChunkSums sums{};
  with_packs(layout.format, layout.extent.channels,
             {flow.gradient, flow.other, flow.relu_output, flow.masked, flow.x},
             [&]<class T, int lanes> {
               sums = gradient_sums_as<T, lanes>(device, layout.extent, flow, means);
             });
  return sums;
}

}  // namespace

void affine(const Device& device, Layout layout, const void* x, Affine terms, void* out) {
  with_packs(
      layout.format, layout.extent.channels, {x, terms.residual, out},
      [&]<class T, int lanes> { affine_as<T, lanes>(device, layout.extent, x, terms, out); });
}

void sum_rows(const Device& device, Layout layout, const void* x, float* sums) {
  const auto keep = [=] DISTTRAIN_PORTABLE(int64_t channel, Sums total) {
    sums[channel] = static_cast<float>(total.first);
  };
  finish_sums(device, moments(device, layout, x), {}, keep, Nothing());
}

void prepare_norm(const Device& device, Layout layout, const void* x, Norm norm,
                  const SumAcross& across) {
  if (!norm.observes) {
    return for_each(device, layout.extent.channels, [=] DISTTRAIN_PORTABLE(int64_t c) {
      norm.terms.set_forward(c, {norm.running_mean[c], norm.running_var[c]}, norm.eps,
                             norm.weight[c], norm.bias[c]);
    });
  }
  finish_sums(device, moments(device, layout, x), across, Nothing(),
              [=] DISTTRAIN_PORTABLE(int64_t c, Sums sums) {
                const kernels::Moments seen = kernels::observe(
                    sums.first, sums.second, sums.third, norm.running_mean[c], norm.running_var[c]);
                norm.terms.set_forward(c, seen, norm.eps, norm.weight[c], norm.bias[c]);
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
