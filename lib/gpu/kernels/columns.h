#pragma once

#include <bit>

#include "gpu/kernels/pack.h"

// Loops over a matrix in which a thread keeps to one column of packs, and so reads that column's
// own terms once.
namespace disttrain::gpu {

struct Grid {
  int64_t rows;
  int64_t columns;
};

// Calls body(column, rows, stride) so that each place is among every `stride`-th of the rows once.
template <class Body>
void for_columns(const Device& device, Grid grid, const Body& body) {
  constexpr int64_t stride = 32;
  constexpr int64_t tile = stride * reads_at_once;
  for_each(device, divide_up(grid.rows, tile) * stride * grid.columns,
           [=] DISTTRAIN_PORTABLE(int64_t index) {
             const int64_t line = index / grid.columns;
             const int64_t top = line / stride * tile;
             body(index % grid.columns, Range{top + line % stride, std::min(grid.rows, top + tile)},
                  stride);
           });
}

template <class Number>
struct alignas(2 * sizeof(Number)) Pair {
  Number first;
  Number second;
};

// Two sums for each channel, over each of some chunks of the rows.
struct ChunkSums {
  int64_t rows = 0;
  int64_t channels = 0;
  int64_t chunks = 0;
  DeviceArray<Pair<double>> pairs{};  // {channels, chunks}
};

inline constexpr int warp_threads = 32;

#ifdef __CUDACC__
// A block has `width` columns of one chunk. That is a power of two, and at most a warp.
template <class Term>
__global__ void __launch_bounds__(block_threads, 2)
    columns_kernel(Grid grid, int width, int64_t chunk_rows, Term term, Pair<double>* out) {
  using Own = decltype(term(0, Range{}, 0));
  constexpr int lanes = std::tuple_size_v<Own>;
  constexpr int warps = block_threads / warp_threads;
  __shared__ typename Own::value_type of_warps[warps][lanes][warp_threads];
  const int place = threadIdx.x & (width - 1);
  const int line = threadIdx.x / width;
  const int64_t column = int64_t{blockIdx.x} * width + place;
  const int64_t top = blockIdx.y * chunk_rows;
  Own own{};
  if (column < grid.columns)
    own = term(column, {top + line, std::min(grid.rows, top + chunk_rows)}, block_threads / width);
  for (int apart = warp_threads / 2; apart >= width; apart /= 2) {
    for (auto& [first, second] : own) {
      first += __shfl_xor_sync(~0U, first, apart);
      second += __shfl_xor_sync(~0U, second, apart);
    }
  }
  for (int lane = 0; lane < lanes; ++lane)
    of_warps[threadIdx.x / warp_threads][lane][threadIdx.x % warp_threads] = own[lane];
  __syncthreads();
  if (line >= lanes || column >= grid.columns) return;
  Pair<double> total{};
  for (const auto& warp : of_warps) {
    total.first += warp[line][place].first;
    total.second += warp[line][place].second;
  }
  out[(column * lanes + line) * gridDim.y + blockIdx.y] = total;
}
#endif

// term(column, rows, stride) is as the body above, and returns a Pair for each lane of the pack.
template <int lanes, class Term>
ChunkSums sum_columns(const Device& device, Grid grid, const Term& term) {
  constexpr int64_t enough_blocks = 1024;
  const auto width =
      static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(grid.columns, warp_threads)));
  const int64_t groups = divide_up(grid.columns, width);
  const int64_t tile = int64_t{block_threads} / width * reads_at_once;
  const int64_t chunk_rows =
      round_up(divide_up(std::max<int64_t>(grid.rows, 1), divide_up(enough_blocks, groups)), tile);
  const int64_t chunks = std::max<int64_t>(1, divide_up(grid.rows, chunk_rows));
  const int64_t channels = grid.columns * lanes;
  ChunkSums sums{grid.rows, channels, chunks, {device, static_cast<size_t>(channels * chunks)}};
  Pair<double>* out = sums.pairs.data();
#ifdef __CUDACC__
  if (auto* stream = static_cast<cudaStream_t>(device.stream()); stream != nullptr) {
    columns_kernel<<<dim3(groups, chunks), block_threads, 0, stream>>>(grid, width, chunk_rows,
                                                                       term, out);
    device.check_launch();
    return sums;
  }
#endif
  for (int64_t index = 0; index < grid.columns * chunks; ++index) {
    const int64_t top = index % chunks * chunk_rows;
    const auto own = term(index / chunks, Range{top, std::min(grid.rows, top + chunk_rows)}, 1);
    for (int lane = 0; lane < lanes; ++lane)
      out[(index / chunks * lanes + lane) * chunks + index % chunks] = {own[lane].first,
                                                                        own[lane].second};
  }
  device.check_launch();
  return sums;
}

}  // namespace disttrain::gpu
