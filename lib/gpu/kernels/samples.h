#pragma once

#include "data/batch.h"
#include "gpu/device.h"
#include "gpu/kernels/format.h"

// Kernels that work sample by sample. The spans point into the device's memory.
namespace disttrain::gpu {

struct PictureSource {
  std::span<const Pictures::Pick> picks{};
  const uint8_t* pixels = nullptr;
  const float* means = nullptr;
  const float* scales = nullptr;
};

// `shape` is channels, height and width; `out` has its channels last.
void render(const Device& device, PictureSource source, const Shape& shape, Format format,
            void* out);

struct Dropping {
  const int64_t* samples;
  const Random* random;  // the step's, for dropout
  int stream;
  double rate;
};

// As its namesake for the CPU, and with the same mask.
void dropout(const Device& device, Dropping dropping, int64_t rows, int64_t width, Format format,
             const void* x, void* out);

// As its namesake for the CPU.
void neighbour_sum(const Device& device, const Adjacency& edges, EdgeWeights weights, Range nodes,
                   const float* x, int64_t width, float* out);

}  // namespace disttrain::gpu
