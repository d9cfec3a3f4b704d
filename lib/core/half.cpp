#include "core/half.h"

#include <bit>
#include <cmath>

#include "core/simd.h"

// Plain integer and float arithmetic, which vectorises on every processor.
namespace disttrain {
namespace {

struct Bf16 {
  static uint16_t narrow(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return static_cast<uint16_t>((bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
  }
  static float widen(uint16_t half) { return std::bit_cast<float>(uint32_t{half} << 16); }
};

// Below its smallest normal number, fp16 counts in units of 2^-24.
struct Fp16 {
  static constexpr uint32_t exponent_gap = (127 - 15) << 23;

  static uint16_t narrow(float value) {
    const float size = std::abs(value) < 65504.F ? std::abs(value) : 65504.F;
    const uint32_t bits = std::bit_cast<uint32_t>(size) - exponent_gap;
    const uint32_t normal = (bits + 0xfff + ((bits >> 13) & 1)) >> 13;
    const uint32_t units = std::bit_cast<uint32_t>(size + 0.5F) & 0x7ff;  // 0.5's last bit is 2^-24
    const uint32_t sign = (std::bit_cast<uint32_t>(value) >> 16) & 0x8000;
    return static_cast<uint16_t>(sign | (size < 0x1p-14F ? units : normal));
  }
  static float widen(uint16_t half) {
    const int32_t bits = half & 0x7fff;
    const float normal = std::bit_cast<float>((static_cast<uint32_t>(bits) << 13) + exponent_gap);
    const float size = bits < 0x400 ? static_cast<float>(bits) * 0x1p-24F : normal;
    return (half & 0x8000) != 0 ? -size : size;
  }
};

template <class Format>
void round_all(const float* values, std::span<float> residual, uint16_t* halves) {
  for (size_t i = 0; i < residual.size(); ++i) {
    const float wanted = residual[i] + values[i];
    halves[i] = Format::narrow(wanted);
    residual[i] = wanted - Format::widen(halves[i]);
  }
}

template <class Format>
void widen_all(const uint16_t* halves, std::span<float> values, bool add) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = (add ? values[i] : 0) + Format::widen(halves[i]);
}

}  // namespace

DISTTRAIN_VECTORIZED void round_with_feedback(HalfFormat format, const float* values,
                                              std::span<float> residual, uint16_t* halves) {
  if (format == HalfFormat::fp16) return round_all<Fp16>(values, residual, halves);
  round_all<Bf16>(values, residual, halves);
}

DISTTRAIN_VECTORIZED void widen(HalfFormat format, const uint16_t* halves, std::span<float> values,
                                bool add) {
  if (format == HalfFormat::fp16) return widen_all<Fp16>(halves, values, add);
  widen_all<Bf16>(halves, values, add);
}

}  // namespace disttrain
