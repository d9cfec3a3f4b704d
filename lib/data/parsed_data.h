#pragma once

#include "data/reader.h"

namespace disttrain {

// A reader's arrays, from the cache.
struct ParsedData {
  std::shared_ptr<Arrays> arrays;
  std::string checksum;  // of the arrays, so it is the same for data that merely moved
  std::vector<Remark> remarks{};
  fs::path earlier{};
  Words hints{};

  // Parses the data first if need be. `earlier` is a preprocessing file to start from, if any.
  static ParsedData of(const Typed<Reader>& reader, const fs::path& earlier = {});
};

}  // namespace disttrain
