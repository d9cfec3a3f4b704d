#include "tests/support/files.h"

#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <fstream>

#include "core/safetensors.h"

namespace disttrain::testing {

fs::path TempFolder::write(const fs::path& name, std::string_view content) const {
  fs::path file = path() / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

std::string read_file(const fs::path& path) { return read_text(path, 1'000'000'000); }

void flip_byte(const fs::path& path, int64_t from_end) {
  std::string content = read_file(path);
  content.at(content.size() - from_end) ^= 1;
  std::ofstream(path, std::ios::binary) << content;
}

fs::path real_data(const std::string& name) {
  const char* root = std::getenv("DISTTRAIN_DATA");
  if (root != nullptr && fs::exists(fs::path(root) / name)) return fs::path(root) / name;
  MESSAGE("SKIPPED: DISTTRAIN_DATA has no ", name);
  return {};
}

Weights read_weights(const fs::path& safetensors) {
  const SafetensorsFile file(safetensors);
  Weights weights;
  for (const auto& [name, entry] : file.entries()) {
    weights[name].resize(element_count(entry.info.shape));
    file.read(name, 0, weights[name]);
  }
  return weights;
}

double distance(const Weights& a, const Weights& b, bool statistics) {
  REQUIRE(a.size() == b.size());
  double sum = 0;
  for (const auto& [name, values] : a) {
    if ((name.find(".running_") != std::string::npos) != statistics) continue;
    const std::vector<float>& others = b.at(name);
    REQUIRE(values.size() == others.size());
    for (size_t i = 0; i < values.size(); ++i) sum += std::pow(double{values[i]} - others[i], 2);
  }
  return std::sqrt(sum);
}

}  // namespace disttrain::testing
