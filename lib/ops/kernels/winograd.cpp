#include "ops/kernels/winograd.h"

#include <omp.h>

#include <vector>

#include "core/range.h"
#include "core/simd.h"
#include "ops/kernels/narrow_product.h"
#include "ops/kernels/vector.h"
#include "ops/kernels/winograd_transforms.h"

namespace disttrain::kernels {
namespace {

using namespace winograd;

constexpr int64_t side = 4;  // of a tile of outputs
constexpr int64_t points = 6;
// Few enough tiles to stay in cache between the transforms, but enough to be worth reading the
// weights for.
constexpr int64_t per_block = 48;
constexpr int64_t line = cache_line / sizeof(float);

// A {rows, columns} matrix for each pair of points.
class Planes {
 public:
  // A line apart, or they would all compete for the same sets of the cache.
  Planes(int64_t rows, int64_t columns)
      : stride_(rows * columns + line), values_(points * points * stride_) {}

  float* operator[](int64_t plane) const { return &values_[plane * stride_]; }
  int64_t stride() const { return stride_; }

 private:
  int64_t stride_;
  mutable AlignedFloats values_;
};

// The tiles of all images, row by row.
struct Tiling {
  explicit Tiling(const Convolution& given)
      : shape(given),
        down(divide_up(given.height, side)),
        across(divide_up(given.width, side)),
        count(given.images * down * across) {}

  int64_t blocks() const { return divide_up(count, per_block); }
  Range block(int64_t index) const {
    return {index * per_block, std::min(count, (index + 1) * per_block)};
  }

  Convolution shape;
  int64_t down;
  int64_t across;
  int64_t count;
};

// Calls body(tile, offset, is_inside) for each tile of the range, grown by `margin` on every side.
// Both functions take a row and a column within it.
template <int64_t margin, class Body>
void for_each_tile(const Tiling& tiling, Range tiles, int64_t channels, const Body& body) {
  const int64_t height = tiling.shape.height;
  const int64_t width = tiling.shape.width;
  int64_t left = tiles.begin % tiling.across * side;
  int64_t top = tiles.begin / tiling.across % tiling.down * side;
  int64_t image = tiles.begin / tiling.across / tiling.down;
  for (int64_t tile = 0; tile < tiles.size(); ++tile) {
    const int64_t corner = ((image * height + top - margin) * width + left - margin) * channels;
    const Range rows{margin - top, height + margin - top};
    const Range columns{margin - left, width + margin - left};
    const auto offset = [=](int row, int column) {
      return corner + (row * width + column) * channels;
    };
    constexpr int64_t span = side + 2 * margin;
    if (rows.begin <= 0 && columns.begin <= 0 && rows.end >= span && columns.end >= span) {
      body(tile, offset, [](int, int) { return true; });
    } else {
      body(tile, offset, [=](int row, int column) {
        return row >= rows.begin && row < rows.end && column >= columns.begin &&
               column < columns.end;
      });
    }
    left += side;
    if (left < width) continue;
    left = 0;
    top += side;
    if (top < height) continue;
    top = 0;
    ++image;
  }
}

// The tile below this one, which the hardware does not see coming.
template <bool to_write, class Offset>
void prefetch_below(const float* images, const Offset& offset) {
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column)
      __builtin_prefetch(images + offset(side + row + (to_write ? 0 : 1), column), to_write, 2);
  }
}

// Calls body<V>() for this processor's vectors.
template <class Body>
void with_vectors(const Body& body) {
  vector_lanes() == 16 ? body.template operator()<Vector<16>>()
                       : body.template operator()<Vector<8>>();
}

template <class Map>
void read_tiles(const Tiling& tiling, Range tiles, const float* images, int64_t channels,
                const Planes& planes) {
  const int64_t stride = planes.stride();
  with_vectors([&]<class V> {
    for_each_tile<(Map::from - side) / 2>(
        tiling, tiles, channels, [&](int64_t tile, auto offset, auto is_inside) {
          for (int64_t channel = 0; channel < channels; channel += sizeof(V) / sizeof(float)) {
            float* out = planes[0] + tile * channels + channel;
            prefetch_below<false>(images + channel, offset);
            transform<Map>(
                [&](int row, int column) {
                  return is_inside(row, column) ? V::load(images + offset(row, column) + channel)
                                                : V{};
                },
                [&](int row, int column, const V& value) {
                  value.store(out + (row * points + column) * stride);
                });
          }
        });
  });
}

DISTTRAIN_VECTORIZED void read_inputs(const Tiling& tiling, Range tiles, const float* x,
                                      const Planes& planes) {
  read_tiles<FromInputs>(tiling, tiles, x, tiling.shape.inputs, planes);
}

DISTTRAIN_VECTORIZED void read_outputs(const Tiling& tiling, Range tiles, const float* y,
                                       const Planes& planes) {
  read_tiles<FromOutputs>(tiling, tiles, y, tiling.shape.outputs, planes);
}

DISTTRAIN_VECTORIZED void write_outputs(const Tiling& tiling, Range tiles, const Planes& planes,
                                        float* y) {
  const int64_t channels = tiling.shape.outputs;
  const int64_t stride = planes.stride();
  with_vectors([&]<class V> {
    for_each_tile<0>(tiling, tiles, channels, [&](int64_t tile, auto offset, auto is_inside) {
      for (int64_t channel = 0; channel < channels; channel += sizeof(V) / sizeof(float)) {
        const float* in = planes[0] + tile * channels + channel;
        prefetch_below<true>(y + channel, offset);
        transform<ToOutputs>(
            [&](int row, int column) { return V::load(in + (row * points + column) * stride); },
            [&](int row, int column, const V& value) {
              if (is_inside(row, column)) value.store(y + offset(row, column) + channel);
            });
      }
    });
  });
}

// Where the 3 x 3 weights between two channels are. Each step from `first` goes to the next tap.
struct WeightLayout {
  int64_t input_stride;
  int64_t output_stride;
  int64_t first = 0;
  int64_t step = 1;
};

// One row of each {inputs, outputs} plane.
DISTTRAIN_VECTORIZED void read_weights(const float* weights, WeightLayout layout, int64_t input,
                                       int64_t outputs, const Planes& planes) {
  with_vectors([&]<class V> {
    constexpr int64_t lanes = sizeof(V) / sizeof(float);
    for (int64_t output = 0; output < outputs; output += lanes) {
      const float* taps =
          weights + input * layout.input_stride + output * layout.output_stride + layout.first;
      const auto gather = [&](int row, int column) {
        V found;
        for (int64_t lane = 0; lane < lanes; ++lane)
          found.values[lane] = taps[lane * layout.output_stride + (row * 3 + column) * layout.step];
        return found;
      };
      transform<FromWeights>(gather, [&](int row, int column, const V& value) {
        value.store(planes[row * points + column] + input * outputs + output);
      });
    }
  });
}

// One output's gradients: the sum over threads of one row of each {outputs, inputs} plane.
DISTTRAIN_VECTORIZED void write_weights(std::span<const Planes> sums, int64_t output,
                                        int64_t inputs, float* gradient) {
  with_vectors([&]<class V> {
    constexpr int64_t lanes = sizeof(V) / sizeof(float);
    for (int64_t input = 0; input < inputs; input += lanes) {
      const int64_t pair = output * inputs + input;
      const auto total = [&](int row, int column) {
        V sum{};
        for (const Planes& own : sums) sum = sum + V::load(own[row * points + column] + pair);
        return sum;
      };
      transform<ToWeights>(total, [&](int row, int column, const V& value) {
        for (int64_t lane = 0; lane < lanes; ++lane)
          gradient[(pair + lane) * 9 + int64_t{row} * 3 + column] = value.values[lane];
      });
    }
  });
}

void convolve_by(const Convolution& shape, const float* x, const float* weights,
                 WeightLayout layout, float* y) {
  const Tiling tiling(shape);
  const Planes kernels(shape.inputs, shape.outputs);
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int64_t input = 0; input < shape.inputs; ++input)
      read_weights(weights, layout, input, shape.outputs, kernels);
    const Planes in(per_block, shape.inputs);
    const Planes out(per_block, shape.outputs);
#pragma omp for schedule(static)
    for (int64_t block = 0; block < tiling.blocks(); ++block) {
      const Range tiles = tiling.block(block);
      read_inputs(tiling, tiles, x, in);
      for (int64_t plane = 0; plane < points * points; ++plane) {
        narrow_product({in[plane], shape.inputs, 1}, kernels[plane], out[plane], tiles.size(),
                       shape.inputs, shape.outputs);
      }
      write_outputs(tiling, tiles, out, y);
    }
  }
}

}  // namespace

// Small images have too few tiles to repay transforming many weights.
bool suits_winograd(const Convolution& shape) {
  const int64_t tiles = divide_up(shape.height, side) * divide_up(shape.width, side);
  return vector_lanes() > 0 && shape.inputs % line == 0 && shape.outputs % line == 0 &&
         tiles * side * side <= 2 * shape.height * shape.width &&
         shape.inputs * shape.outputs <= 8192 * tiles;
}

void convolve(const Convolution& shape, const float* x, const float* weights, float* y) {
  convolve_by(shape, x, weights, {.input_stride = 9, .output_stride = 9 * shape.inputs}, y);
}

// The same, from outputs to inputs, with the taps reversed.
void input_gradient(const Convolution& shape, const float* y_gradient, const float* weights,
                    float* x_gradient) {
  Convolution back = shape;
  std::swap(back.inputs, back.outputs);
  convolve_by(back, y_gradient, weights,
              {.input_stride = 9 * shape.inputs, .output_stride = 9, .first = 8, .step = -1},
              x_gradient);
}

void weight_gradient(const Convolution& shape, const float* x, const float* y_gradient,
                     float* gradient) {
  const Tiling tiling(shape);
  const int64_t parts = std::min<int64_t>(omp_get_max_threads(), tiling.blocks());
  std::vector<Planes> sums;
  while (std::ssize(sums) < parts) sums.emplace_back(shape.outputs, shape.inputs);
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int64_t part = 0; part < parts; ++part) {
      const Planes in(per_block, shape.inputs);
      const Planes out(per_block, shape.outputs);
      const Range own = Range{0, tiling.blocks()}.part(part, parts);
      for (int64_t block = own.begin; block < own.end; ++block) {
        const Range tiles = tiling.block(block);
        read_inputs(tiling, tiles, x, in);
        read_outputs(tiling, tiles, y_gradient, out);
        for (int64_t plane = 0; plane < points * points; ++plane) {
          narrow_product({out[plane], 1, shape.outputs}, in[plane], sums[part][plane],
                         shape.outputs, tiles.size(), shape.inputs, /*adds=*/block > own.begin);
        }
      }
    }
#pragma omp for schedule(static)
    for (int64_t output = 0; output < shape.outputs; ++output)
      write_weights(sums, output, shape.inputs, gradient);
  }
}

}  // namespace disttrain::kernels
