#pragma once

#include <string>

#include "data/reader.h"

namespace disttrain {

struct CachedData {
  fs::path file;
  std::string checksum;  // of the parsed content, so it is the same for data that merely moved
};

// The user's folder for all that can be made again.
fs::path cache_folder();

// Finds the reader's parsed data in the user's cache, and parses it first if it is missing, stale
// or damaged.
CachedData cached(const Typed<Reader>& reader);

}  // namespace disttrain
