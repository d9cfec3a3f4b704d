#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "core/checksum.h"
#include "core/file.h"
#include "core/range.h"
#include "core/row_copy.h"

// The safetensors format, which holds models, checkpoints and the data cache.
namespace disttrain {

struct TensorInfo {
  std::string name;
  std::string dtype = "F32";
  Shape shape;
};

template <class T>
constexpr const char* dtype_of() {
  if constexpr (std::is_same_v<T, float>)
    return "F32";
  else if constexpr (std::is_same_v<T, int64_t>)
    return "I64";
  else if constexpr (std::is_same_v<T, uint64_t>)
    return "U64";
  else if constexpr (std::is_same_v<T, int32_t>)
    return "I32";
  else {
    static_assert(std::is_same_v<T, uint8_t>);
    return "U8";
  }
}

// Bytes of one element; 0 for a type that we do not know.
int64_t dtype_size(std::string_view dtype);

using Metadata = std::map<std::string, std::string>;

// Streams tensors into a new file, so that none need be in memory whole.
class SafetensorsWriter {
 public:
  using Sink = std::function<void(Bytes)>;

  // With a `sink`, the bytes go there, and no file is made.
  SafetensorsWriter(const fs::path& path, const std::vector<TensorInfo>& tensors,
                    const Metadata& metadata = {}, Sink sink = {});

  // The tensors' bytes, in the order given to the constructor, in pieces of any size.
  void append(Bytes bytes);

  // Returns the checksum of the whole file.
  std::string finish() const;

  int64_t size() const { return size_; }

 private:
  fs::path path_;
  Sink sink_;
  int64_t size_ = 0;
  Checksum checksum_;
  int64_t bytes_left_ = 0;
};

// An open file whose header has been checked against its size.
class SafetensorsFile {
 public:
  struct Entry {
    TensorInfo info;
    Range bytes;  // within the file
  };

  explicit SafetensorsFile(const fs::path& path);

  const File& file() const { return file_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }
  const Metadata& metadata() const { return metadata_; }
  const Entry& entry(const std::string& name, std::string_view dtype) const;

  // Reads part of a tensor of F32, F16 or BF16, from element `first` on.
  void read(const std::string& name, int64_t first, std::span<float> into) const;
  // Likewise some of its rows of `width`, a chunk at a time.
  void read_rows(const std::string& name, Rows rows, int64_t width, RowView<float> into) const;

 private:
  File file_;
  std::map<std::string, Entry> entries_;
  Metadata metadata_;
};

}  // namespace disttrain
