#pragma once

#include "gpu/device.h"
#include "graph/signature.h"
#include "ops/kernels/fields.h"

// Embeddings, and sums over their fields.
namespace disttrain::gpu {

// One table's place in an embedding, for one pass. A recording reads it anew each time it runs.
struct Field {
  const float* rows;  // the step's distinct rows, from the embedding's first column on
  float* gradients;   // likewise; null if the table is not trained
  int64_t row_count;
  int64_t stride;
  const int64_t* slots;    // which of those rows each id takes
  const int64_t* offsets;  // as in a Column; null if a sample has one id
  Pooling pooling;

  // Row r is looked up by the samples from users[first_user[r]] to users[first_user[r + 1]].
  const int32_t* first_user;
  const int32_t* users;
};

// What no field of a step exceeds.
struct FieldBounds {
  int64_t rows = 0;
  int64_t ids = 0;
};

// `out` is {samples, fields.size(), width}.
void look_up(const Device& device, std::span<const Field> fields, int64_t samples, int64_t width,
             float* out);

// Adds to the rows' gradients.
void add_row_gradients(const Device& device, std::span<const Field> fields, FieldBounds most,
                       int64_t width, const float* gradient);

// As their namesakes for the CPU.
void fold_fields(const Device& device, kernels::Fields extent, const float* x, float* sums,
                 float* pairs);
void unfold_fields(const Device& device, kernels::Fields extent, const float* gradient,
                   const float* x, const float* sums, float* x_gradient);

}  // namespace disttrain::gpu
