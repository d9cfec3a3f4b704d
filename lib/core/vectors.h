#pragma once

#include <span>

// Whole-array arithmetic that several modules share.
namespace disttrain {

// sum = parts[0] + parts[1] + ..., in that order. Each part is as long as `sum`.
void sum_in_order(std::span<const float* const> parts, std::span<float> sum);

double sum_of_squares(std::span<const float> values);

// Beyond it, a float's square would overflow.
inline constexpr float largest_sound_value = 1.8e19F;

// False if a value is NaN or reaches `bound`.
bool all_finite(std::span<const float> values, float bound = largest_sound_value);

}  // namespace disttrain
