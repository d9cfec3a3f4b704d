#pragma once

#include <cstdint>

// Sums over the fields of x, which is {rows, fields, width}. See op::Fold.
namespace disttrain::kernels {

struct Fields {
  int64_t rows;
  int64_t fields;
  int64_t width;
};

// Both results are {rows, width}. `pairs` may be null.
void fold_fields(Fields extent, const float* x, float* sums, float* pairs);

// From the gradient of the sums; or, given x and its sums, from that of the pairs.
void unfold_fields(Fields extent, const float* gradient, const float* x, const float* sums,
                   float* x_gradient);

}  // namespace disttrain::kernels
