#pragma once

#include <functional>
#include <string>

#include "core/json.h"

// Files made from the user's data, kept for as long as their sources stand and there is room.
namespace disttrain {

// The user's folder for all that can be made again.
fs::path cache_folder();

struct CacheEntry {
  fs::path file;
  std::string checksum;  // of the content, so it is the same for data that merely moved
  std::string facts;     // what the builder returned, as JSON text
};

// Writes the file at the path given, beside which it may make others for a while. Returns the
// file's checksum, and sets what else is worth keeping.
using CacheBuilder = std::function<std::string(const fs::path& file, Json& facts)>;

// Finds the entry of this kind and key, and builds it first if it is missing, stale or damaged.
CacheEntry cached(std::string_view kind, const Json& key, const std::vector<fs::path>& sources,
                  const CacheBuilder& build);

// While one exists, no process evicts entries. When it ends, the least recently used go until the
// cache is within its limit.
class CacheLease {
 public:
  CacheLease();
  // `spared` stays in any case.
  void end(const fs::path& spared = {}) const;

 private:
  double limit_;
  File lock_;
};

}  // namespace disttrain
