#pragma once

#include "gpu/device.h"
#include "gpu/kernels/orders.h"

// From gradients to new weights. Nothing is applied once the ledger has overflowed.
namespace disttrain::gpu {

// Enters in the ledger whether these gradients overflowed, and what to multiply them by.
void judge_gradients(const Device& device, std::span<const float> dense,
                     std::span<const float> rows, const Orders* orders);

// For the host, which applies them itself.
void unscale(const Device& device, std::span<float> gradients, const Ledger* ledger);

// Keeps a copy of the values; or after an overflow takes them back from it.
void keep_or_restore(const Device& device, std::span<float> values, float* kept,
                     const Ledger* ledger);

struct DenseSlice {
  float* weights;
  const float* gradients;
  float* state;  // {state_count, size}
  int64_t size;
  Update update{};
};

// The slices are cut into these, so that one launch covers them all.
struct SliceChunk {
  static constexpr int64_t size = 256;

  int64_t slice;
  int64_t begin;
};

void update_slices(const Device& device, const DenseSlice* slices,
                   std::span<const SliceChunk> chunks, const Ledger* ledger);

// This worker's part of a table, and the distinct rows that all workers look up in a step.
struct TablePart {
  float* table;  // {rows, 1 + state_count, width}, as on the CPU
  int64_t width;
  int64_t stride;
  int part;
  int parts;
  bool supplies;  // or else another worker does, and a sum brings them

  const int64_t* ids = nullptr;
  int64_t count = 0;
  float* rows = nullptr;             // {count, width}
  const float* gradients = nullptr;  // likewise; null if the table is not trained
  Update update{};
};

// No table has more than `most_floats` in its rows. Those of other parts are left alone.
void gather_rows(const Device& device, std::span<const TablePart> tables, int64_t most_floats);
void update_rows(const Device& device, std::span<const TablePart> tables, int64_t most_floats,
                 const Ledger* ledger);

}  // namespace disttrain::gpu
