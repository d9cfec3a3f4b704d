#pragma once

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <algorithm>
#include <array>

#include "core/portable.h"
#include "core/range.h"
#include "gpu/device_array.h"
#include "gpu/kernels/format.h"

#ifdef __CUDACC__
#include <cub/block/block_reduce.cuh>
#endif

// Every kernel is a function of an index, run by one of these loops. So its threads share nothing,
// its sums have a fixed order, and the simulated device runs the very same code.
namespace disttrain::gpu {

struct Sums {
  double first = 0;
  double second = 0;
  double third = 0;

  DISTTRAIN_PORTABLE Sums operator+(const Sums& other) const {
    return {first + other.first, second + other.second, third + other.third};
  }
};

inline constexpr int block_threads = 256;

inline constexpr int reads_at_once = 4;

// Calls use(at, read(at)) for every `stride`-th place of the range. Several reads come before their
// uses, so that a thread waits for memory once for them all.
template <class Read, class Use>
DISTTRAIN_PORTABLE void read_ahead(Range range, int64_t stride, const Read& read, const Use& use) {
  for (int64_t at = range.begin; at < range.end; at += reads_at_once * stride) {
    std::array<decltype(read(at)), reads_at_once> some;
    // Past the end the first is read again, since a branch would make each read wait.
    for (int i = 0; i < reads_at_once; ++i)
      some[i] = read(at + i * stride < range.end ? at + i * stride : at);
    for (int i = 0; i < reads_at_once; ++i) {
      if (at + i * stride < range.end) use(at + i * stride, some[i]);
    }
  }
}

#ifdef __CUDACC__
template <class Body>
__global__ void __launch_bounds__(block_threads) each_kernel(int64_t count, Body body) {
  const int64_t index = int64_t{blockIdx.x} * block_threads + threadIdx.x;
  if (index < count) body(index);
}

template <class Term, class Finish>
__global__ void __launch_bounds__(block_threads)
    sum_kernel(int64_t length, Term term, Finish finish) {
  using Reduce = cub::BlockReduce<Sums, block_threads>;
  __shared__ typename Reduce::TempStorage storage;
  Sums own;
#pragma unroll 4
  for (int64_t i = threadIdx.x; i < length; i += block_threads) own = own + term(blockIdx.x, i);
  const Sums total = Reduce(storage).Sum(own);
  if (threadIdx.x == 0) finish(blockIdx.x, total);
}
#endif

// Calls body(index) for each index below `count`, in any order.
template <class Body>
void for_each(const Device& device, int64_t count, const Body& body) {
#ifdef __CUDACC__
  if (auto* stream = static_cast<cudaStream_t>(device.stream()); stream != nullptr && count > 0) {
    each_kernel<<<divide_up(count, block_threads), block_threads, 0, stream>>>(count, body);
    return device.check_launch();
  }
#endif
  for (int64_t index = count - 1; index >= 0; --index) body(index);  // so that none relies on order
  device.check_launch();
}

// Calls finish(index, the sum of term(index, i) for i below `length`) for each index below `count`.
template <class Term, class Finish>
void sum_each(const Device& device, int64_t count, int64_t length, const Term& term,
              const Finish& finish) {
#ifdef __CUDACC__
  if (auto* stream = static_cast<cudaStream_t>(device.stream()); stream != nullptr && count > 0) {
    sum_kernel<<<count, block_threads, 0, stream>>>(length, term, finish);
    return device.check_launch();
  }
#endif
  for (int64_t index = count - 1; index >= 0; --index) {
    Sums total;
    for (int64_t i = 0; i < length; ++i) total = total + term(index, i);
    finish(index, total);
  }
  device.check_launch();
}

// Calls finish(the sum of term(i) for i below `count`). Up to `few` terms take one block of
// threads.
template <class Term, class Finish>
void sum_all(const Device& device, int64_t count, int64_t few, const Term& term,
             const Finish& finish) {
  const int64_t parts = std::clamp<int64_t>(divide_up(count, few), 1, 2048);
  const int64_t length = round_up(divide_up(count, parts), block_threads);
  const DeviceArray<Sums> memory(device, parts);
  Sums* partial = memory.data();
  sum_each(
      device, parts, length,
      [=] DISTTRAIN_PORTABLE(int64_t part, int64_t i) {
        return part * length + i < count ? term(part * length + i) : Sums{};
      },
      [=] DISTTRAIN_PORTABLE(int64_t part, Sums sums) {
        partial[part] = sums;
        if (parts == 1) finish(sums);
      });
  if (parts == 1) return;
  sum_each(
      device, 1, parts, [=] DISTTRAIN_PORTABLE(int64_t, int64_t part) { return partial[part]; },
      [=] DISTTRAIN_PORTABLE(int64_t, Sums sums) { finish(sums); });
}

// Calls body.operator()<T>() with the format's type.
template <class Body>
void with_type(Format format, const Body& body) {
  if (format == Format::fp32) return body.template operator()<float>();
  if (format == Format::bf16) return body.template operator()<c10::BFloat16>();
  return body.template operator()<c10::Half>();
}

}  // namespace disttrain::gpu
