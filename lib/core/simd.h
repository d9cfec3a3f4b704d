#pragma once

#include <cstddef>
#include <new>
#include <vector>

// Compiles a function, with all that it calls, for AVX-512, AVX2 and plain x86-64; the loader
// picks one. ThreadSanitizer cannot run the loader's choice, which comes before its own start.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define DISTTRAIN_VECTORIZED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define DISTTRAIN_VECTORIZED
#endif

namespace disttrain {

inline constexpr size_t cache_line = 64;

// For vectors whose rows must not straddle cache lines. It leaves new values uninitialised.
template <class T>
struct LineAllocator {
  using value_type = T;

  T* allocate(size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{cache_line}));
  }
  void deallocate(T* values, size_t /*count*/) {
    ::operator delete(values, std::align_val_t{cache_line});
  }
  void construct(T* /*value*/) {}
  bool operator==(const LineAllocator&) const = default;
};
using AlignedFloats = std::vector<float, LineAllocator<float>>;

// Asks for the cache lines of `count` values that a loop will reach soon.
template <class T>
inline void prefetch(const T* values, size_t count = 1) {
  const auto* bytes = reinterpret_cast<const char*>(values);
  const size_t size = count * sizeof(T);
  for (size_t at = 0; at < size; at += cache_line) __builtin_prefetch(bytes + at);
  if (count > 1) __builtin_prefetch(bytes + size - 1);
}

}  // namespace disttrain
