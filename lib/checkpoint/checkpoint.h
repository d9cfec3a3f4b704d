#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "checkpoint/shard.h"
#include "core/error.h"
#include "core/json.h"
#include "core/safetensors.h"

namespace disttrain {

inline constexpr int checkpoint_format = 1;

// A checkpoint that is incomplete or altered. An older one may still serve.
class DamagedCheckpoint : public Error {
 public:
  using Error::Error;
};

// Completes a folder of shards. `files` are their entries, and `state` is the caller's own.
void write_manifest(const fs::path& folder, const std::vector<std::string>& files,
                    const Json& state);

// Reads tensors by name and row, however they were divided when they were saved.
class Checkpoint {
 public:
  explicit Checkpoint(fs::path folder);

  const fs::path& folder() const { return folder_; }
  const Json& state() const;

  // Reads every file against its checksum.
  void verify() const;

  bool has(const std::string& name) const { return tensors_.contains(name); }
  const Shape& shape_of(const std::string& name) const { return saved(name).shape; }
  void read(const TensorRows& wanted) const;

  // Writes these tensors, whole, to one safetensors file, a chunk at a time.
  void export_tensors(const std::vector<std::string>& names, const fs::path& path,
                      const Metadata& metadata) const;

 private:
  struct Saved {
    Shape shape;
    int64_t width = 1;
    std::vector<std::pair<std::shared_ptr<SafetensorsFile>, Rows>> parts;
  };

  void index_file(const Json& entry);
  const Saved& saved(const std::string& name) const;

  fs::path folder_;
  std::shared_ptr<Json> manifest_;
  std::map<std::string, Saved> tensors_;
};

}  // namespace disttrain
