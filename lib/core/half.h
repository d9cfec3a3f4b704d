#pragma once

#include <cstdint>
#include <span>

// Floats in 16 bits, for the wire.
namespace disttrain {

enum class HalfFormat { fp16, bf16 };

// Adds `values` to `residual`, rounds that into `halves`, and leaves the rounding error there. What
// is too large for the format stays in the residual too.
void round_with_feedback(HalfFormat format, const float* values, std::span<float> residual,
                         uint16_t* halves);

// Sets `values` to the halves, or adds those to them.
void widen(HalfFormat format, const uint16_t* halves, std::span<float> values, bool add);

}  // namespace disttrain
