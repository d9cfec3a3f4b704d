#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/mapping.h"
#include "core/safetensors.h"

// Parsed data is a set of named arrays. Those whose names begin "fitted." were learned from the
// data, and travel with the model.
namespace disttrain {

class ArrayWriter {
 public:
  template <class T>
  void add(std::string name, std::vector<T> values) {
    const auto owner = std::make_shared<std::vector<T>>(std::move(values));
    arrays_.push_back({{std::move(name), dtype_of<T>(), {std::ssize(*owner)}},
                       std::as_bytes(std::span(*owner)),
                       owner});
  }

  void add_count(std::string name, int64_t count) { add(std::move(name), std::vector{count}); }

  // Returns the file's checksum.
  std::string write(const fs::path& path);

 private:
  struct Array {
    TensorInfo info;
    Bytes bytes;
    std::shared_ptr<void> owner;
  };

  std::vector<Array> arrays_;
};

// The arrays of a file, mapped: all processes share one copy.
class Arrays {
 public:
  explicit Arrays(const fs::path& path);

  template <class T>
  std::span<const T> get(const std::string& name) const {
    const Bytes bytes = file_.entry(name, dtype_of<T>()).bytes.of(mapping_.as());
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  // Opens this very file from another process, even after the cache has replaced it.
  fs::path lasting_path() const;

  int64_t count(const std::string& name) const { return get<int64_t>(name).front(); }

  // Copies the fitted arrays to a file of their own, and returns its checksum.
  std::string write_fitted(const fs::path& path) const;

 private:
  SafetensorsFile file_;
  Mapping mapping_;
};

}  // namespace disttrain
