#include "gpu/kernels/samples.h"

#include "gpu/kernels/pack.h"
#include "gpu/kernels/runs.h"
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
    const auto pack = Pack<T, lanes>::read(x, index * lanes);
    Floats<lanes> values;
    for (int lane = 0; lane < lanes; ++lane)
      values[lane] = pack[lane] * rate.factor(own, index % packs * lanes + lane);
    store<lanes, T>(values, out, index * lanes);
  });
}

// One pack of a weighted sum of rows.
template <int lanes>
struct WeightedSum {
  struct Term {
    Pack<float, lanes> row;
    float weight;
  };

  template <class Read>
  DISTTRAIN_PORTABLE void add(Range range, const Read& term_at) {
    read_ahead(range, 1, term_at, [&](int64_t /*at*/, const Term& term) {
      for (int lane = 0; lane < lanes; ++lane) sum[lane] += term.weight * term.row[lane];
    });
  }

  DISTTRAIN_PORTABLE Term row_of(const float* matrix, int64_t row, float weight) const {
    return {Pack<float, lanes>::read(matrix, row * width + column), weight};
  }

  int64_t width;
  int64_t column;
  Floats<lanes> sum{};
};

// Whether one of these nodes has all these edges.
DISTTRAIN_PORTABLE bool has_one_owner(const Adjacency& edges, Range nodes, Range some) {
  if (some.begin < edges.offsets[nodes.begin]) return false;
  while (nodes.size() > 1) {
    const int64_t middle = nodes.begin + nodes.size() / 2;
    nodes =
        edges.offsets[middle] <= some.begin ? Range{middle, nodes.end} : Range{nodes.begin, middle};
  }
  return some.end <= edges.offsets[nodes.end];
}

template <int lanes>
void neighbour_sum_as(const Device& device, Adjacency edges, EdgeWeights weights, Range nodes,
                      const float* x, int64_t width, float* out) {
  const int64_t packs = width / lanes;
  const int64_t runs = std::ssize(edges.neighbours) / run_length;
  const DeviceArray<float> memory(device, runs * width);
  float* run_sums = memory.data();
  const auto add_edges = [=] DISTTRAIN_PORTABLE(WeightedSum<lanes> & total, Range some) {
    total.add(some, [&](int64_t edge) {
      const int32_t source = edges.neighbours[edge];
      return total.row_of(x, source, weights.source.empty() ? 1 : weights.source[source]);
    });
  };
  for_each(device, runs * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const Range run = items_of_run(index / packs);
    if (!has_one_owner(edges, nodes, run)) return;
    WeightedSum<lanes> total{width, index % packs * lanes};
    add_edges(total, run);
    store<lanes, float>(total.sum, run_sums, index * lanes);
  });
  for_each(device, nodes.size() * packs, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const int64_t node = nodes.begin + index / packs;
    WeightedSum<lanes> total{width, index % packs * lanes};
    cover_by_runs(
        {edges.offsets[node], edges.offsets[node + 1]}, [&](Range some) { add_edges(total, some); },
        [&](Range whole) {
          total.add(whole, [&](int64_t run) { return total.row_of(run_sums, run, 1); });
        });
    for (int lane = 0; lane < lanes && !weights.target.empty(); ++lane)
      total.sum[lane] *= weights.target[node];
    if (node < std::ssize(weights.self))
      total.add({0, 1}, [&](int64_t) { return total.row_of(x, node, weights.self[node]); });
    store<lanes, float>(total.sum, out, index * lanes);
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
