#pragma once

#include <string>
#include <vector>

#include "core/file.h"
#include "core/range.h"
#include "core/row_copy.h"
#include "core/safetensors.h"

namespace disttrain {

// Some rows of a named tensor, and where they are in memory.
struct TensorRows {
  std::string name;
  Shape shape;  // of the whole tensor
  int64_t width;
  Rows rows;
  RowView<float> memory;
};

// Writes one holder's rows as a safetensors file. Returns its entry for the manifest, as JSON text.
std::string write_shard(const fs::path& path, const std::vector<TensorRows>& tensors,
                        const SafetensorsWriter::Sink& sink = {});

// The manifest's entry for a file that holds no rows of the model.
std::string describe_file(const fs::path& path, const std::string& checksum);

}  // namespace disttrain
