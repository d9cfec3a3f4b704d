#pragma once

#include <cstddef>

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

// Asks for the cache lines of `count` values that a loop will reach soon.
template <class T>
inline void prefetch(const T* values, size_t count = 1) {
  const auto* bytes = reinterpret_cast<const char*>(values);
  const size_t size = count * sizeof(T);
  for (size_t at = 0; at < size; at += cache_line) __builtin_prefetch(bytes + at);
  if (count > 1) __builtin_prefetch(bytes + size - 1);
}

}  // namespace disttrain
