#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/file.h"

namespace disttrain::testing {

class TempFolder : public TemporaryFolder {
 public:
  TempFolder() : TemporaryFolder("disttrain test") {}  // the space catches careless quoting

  fs::path operator/(const fs::path& name) const { return path() / name; }

  // Makes the file, and the folders above it.
  fs::path write(const fs::path& name, std::string_view content) const;
};

std::string read_file(const fs::path& path);
void flip_byte(const fs::path& path, int64_t from_end);

// A folder under DISTTRAIN_DATA. If it is not there, marks the test as skipped and returns "".
fs::path real_data(const std::string& name);

using Weights = std::map<std::string, std::vector<float>>;

Weights read_weights(const fs::path& safetensors);

// Euclidean, over the trained parameters, or else over batch norm's running statistics.
double distance(const Weights& a, const Weights& b, bool statistics = false);

// Two runs are equal if their distance is under this share of the distance that they moved.
inline constexpr double equality_tolerance = 1e-4;

}  // namespace disttrain::testing
