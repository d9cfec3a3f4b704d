#pragma once

#include <optional>

#include "core/file.h"

namespace disttrain {

// Where a command's result goes. A file appears whole or not at all; a pipe, a device or standard
// output, which is the empty path or "-", gets the bytes as they come.
class Output {
 public:
  // Refuses to replace any of `spared`, or a file within one.
  explicit Output(const fs::path& path, const std::vector<fs::path>& spared = {});

  bool is_file() const { return draft_.has_value(); }
  const File& file() const { return file_; }
  void finish() const;

 private:
  File open(const fs::path& path, const std::vector<fs::path>& spared);

  std::optional<Draft> draft_;
  File file_;
};

}  // namespace disttrain
