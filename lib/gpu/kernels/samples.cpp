#include "gpu/kernels/samples.h"

#include "gpu/kernels/pack.h"
#include "ops/kernels/dropout.h"

namespace disttrain::gpu {
namespace {

template <class T>
void render_as(const Device& device, PictureSource source, const Shape& shape, T* out) {
  const int64_t channels = shape[0];
  const int64_t height = shape[1];
  const int64_t width = shape[2];
  const Pictures::Pick* picks = source.picks.data();
  for_each(device, std::ssize(source.picks) * height * width,
           [=] DISTTRAIN_PORTABLE(int64_t index) {
             const Pictures::Pick pick = picks[index / width / height];
             const int64_t y = pick.placing.source_row(index / width % height, height);
             const int64_t x = pick.placing.source_column(index % width, width);
             const int64_t first = ((pick.picture * height + y) * width + x) * channels;
             for (int64_t c = 0; c < channels; ++c) {
               const uint8_t pixel = y < 0 || x < 0 ? 0 : source.pixels[first + c];
               out[index * channels + c] =
                   static_cast<T>(normalised(pixel, source.means[c], source.scales[c]));
             }
           });
}

template <class T, int lanes>
void dropout_as(const Device& device, Dropping dropping, int64_t rows, int64_t width, const void* x,
                void* out) {
  const kernels::DropoutRate rate(dropping.rate);
  const int64_t packs = width / lanes;
  for_each(device, rows * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const Random own = (*dropping.random)[dropping.stream][dropping.samples[index / packs]];
    auto values = load<lanes, T>(x, index * lanes);
    for (int lane = 0; lane < lanes; ++lane)
      values[lane] *= rate.factor(own, index % packs * lanes + lane);
    store<lanes, T>(values, out, index * lanes);
  });
}

template <int lanes>
void neighbour_sum_as(const Device& device, Adjacency edges, EdgeWeights weights, Range nodes,
                      const float* x, int64_t width, float* out) {
  const int64_t packs = width / lanes;
  for_each(device, nodes.size() * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t node = nodes.begin + index / packs;
    const int64_t column = index % packs * lanes;
    Floats<lanes> sum{};
    const auto add = [&](int64_t source, float weight) {
      const auto row = load<lanes, float>(x, source * width + column);
      for (int lane = 0; lane < lanes; ++lane) sum[lane] += weight * row[lane];
    };
    for (int64_t edge = edges.offsets[node], end = edges.offsets[node + 1]; edge < end; ++edge) {
      const int32_t source = edges.neighbours[edge];
      add(source, weights.source.empty() ? 1 : weights.source[source]);
    }
    for (int lane = 0; lane < lanes && !weights.target.empty(); ++lane)
      sum[lane] *= weights.target[node];
    if (node < std::ssize(weights.self)) add(node, weights.self[node]);
    store<lanes, float>(sum, out, index * lanes);
  });
}

}  // namespace

void render(const Device& device, PictureSource source, const Shape& shape, Format format,
            void* out) {
  with_type(format, [&]<class T> { render_as(device, source, shape, static_cast<T*>(out)); });
}

void dropout(const Device& device, Dropping dropping, int64_t rows, int64_t width, Format format,
             const void* x, void* out) {
  with_packs(format, width, {x, out}, [&]<class T, int lanes> {
    dropout_as<T, lanes>(device, dropping, rows, width, x, out);
  });
}

void neighbour_sum(const Device& device, const Adjacency& edges, EdgeWeights weights, Range nodes,
                   const float* x, int64_t width, float* out) {
  with_packs(Format::fp32, width, {x, out}, [&]<class T, int lanes> {
    if constexpr (std::is_same_v<T, float>)
      neighbour_sum_as<lanes>(device, edges, weights, nodes, x, width, out);
  });
}

}  // namespace disttrain::gpu
