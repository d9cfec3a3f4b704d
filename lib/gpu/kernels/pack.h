#pragma once

#include <array>
#include <initializer_list>

#include "gpu/kernels/launch.h"

// A thread moves 16 bytes at a time where it can: with less, memory does not reach its speed.
namespace disttrain::gpu {

inline constexpr size_t pack_bytes = 16;

template <int lanes>
using Floats = std::array<float, lanes>;

template <class T, int lanes>
struct alignas(std::min(sizeof(T) * lanes, pack_bytes)) Pack {
  // Halves stay in pairs until they are used, or each would take a register of its own.
  static constexpr bool is_paired = sizeof(T) == 2 && lanes > 1;
  std::conditional_t<is_paired, std::array<uint32_t, lanes / 2>, std::array<T, lanes>> values;

  // From `at` on; or zeros if there is no array.
  DISTTRAIN_PORTABLE static Pack read(const void* array, int64_t at) {
    if (array == nullptr) return {};
    return *reinterpret_cast<const Pack*>(static_cast<const T*>(array) + at);
  }

  DISTTRAIN_PORTABLE float operator[](int lane) const {
    if constexpr (is_paired) {
      return T(static_cast<uint16_t>(values[lane / 2] >> (16 * (lane % 2))), T::from_bits());
    } else {
      return values[lane];
    }
  }
};

template <int lanes, class T>
DISTTRAIN_PORTABLE void store(const Floats<lanes>& values, void* array, int64_t at) {
  Pack<T, lanes> pack{};
  for (int lane = 0; lane < lanes; ++lane) {
    const auto value = static_cast<T>(values[lane]);
    if constexpr (Pack<T, lanes>::is_paired) {
      pack.values[lane / 2] |= uint32_t{value.x} << (16 * (lane % 2));
    } else {
      pack.values[lane] = value;
    }
  }
  *reinterpret_cast<Pack<T, lanes>*>(static_cast<T*>(array) + at) = pack;
}

// Calls body.operator()<T, lanes>(), with whole packs if the rows of all these arrays allow them.
template <class Body>
void with_packs(Format format, int64_t width, std::initializer_list<const void*> arrays,
                const Body& body) {
  const bool are_aligned = std::ranges::all_of(arrays, [](const void* array) {
    return reinterpret_cast<uintptr_t>(array) % pack_bytes == 0;
  });
  with_type(format, [&]<class T> {
    constexpr int lanes = pack_bytes / sizeof(T);
    are_aligned&& width % lanes == 0 ? body.template operator()<T, lanes>()
                                     : body.template operator()<T, 1>();
  });
}

}  // namespace disttrain::gpu
