#pragma once

#include <cstring>

namespace disttrain::kernels {

// One register of floats, for functions marked DISTTRAIN_VECTORIZED.
template <int lanes>
struct Vector {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias in a template.
  typedef float Type __attribute__((vector_size(lanes * sizeof(float))));
  Type values;

  static Vector load(const float* from) {
    Vector made;
    std::memcpy(&made, from, sizeof made);
    return made;
  }
  void store(float* to) const { std::memcpy(to, this, sizeof *this); }

  Vector operator+(const Vector& other) const { return {values + other.values}; }
  Vector operator-(const Vector& other) const { return {values - other.values}; }
  friend Vector operator*(float factor, const Vector& vector) { return {factor * vector.values}; }
};

// The floats in a register of the version of such functions that runs here: 16 with AVX-512, 8 with
// AVX2, or else 0, and then libraries do better.
inline int vector_lanes() {
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
  return __builtin_cpu_supports("x86-64-v4") != 0   ? 16
         : __builtin_cpu_supports("x86-64-v3") != 0 ? 8
                                                    : 0;
#else
  return 0;
#endif
}

}  // namespace disttrain::kernels
