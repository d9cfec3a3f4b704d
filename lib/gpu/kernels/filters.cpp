#include "gpu/kernels/filters.h"

#include "gpu/kernels/launch.h"

namespace disttrain::gpu {
namespace {

template <class T>
void repack_as(const Device& device, std::span<const FilterChunk> chunks, T* out) {
  for_each(device, std::ssize(chunks) * FilterChunk::size, [=] DISTTRAIN_PORTABLE(int64_t index) {
    const auto [weights, outputs, channels, taps, begin] = chunks[index / FilterChunk::size];
    const int64_t at = begin + index % FilterChunk::size;
    const int64_t output = at / channels / taps;
    if (output >= outputs) return;
    out[index] =
        static_cast<T>(weights[(output * channels + at % channels) * taps + at / channels % taps]);
  });
}

}  // namespace

void repack_filters(const Device& device, std::span<const FilterChunk> chunks, Format format,
                    void* out) {
  with_type(format, [&]<class T> { repack_as(device, chunks, static_cast<T*>(out)); });
}

}  // namespace disttrain::gpu
