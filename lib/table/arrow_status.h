#pragma once

#include <arrow/result.h>

#include "core/error.h"
#include "core/file.h"

// Arrow's failures, as errors that name the file.
namespace disttrain {

inline void checked(const arrow::Status& status, const fs::path& path) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (!status.ok()) throw InputError("cannot read {}: {}", path.string(), status.message());
}

template <class T>
T checked(arrow::Result<T> result, const fs::path& path) {
  checked(result.status(), path);
  return std::move(result).ValueUnsafe();
}

}  // namespace disttrain
