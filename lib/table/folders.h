#pragma once

#include <string>
#include <vector>

#include "core/file.h"

// What a folder or a glob holds.
namespace disttrain {

inline constexpr const char* wildcards = "*?[{";

bool is_glob(const fs::path& path);

// A glob's matches in order, without bookkeeping. Any other path stands for itself.
std::vector<fs::path> expand(const fs::path& pattern);

// A README, a licence, or a file such as _SUCCESS, which Spark leaves beside the data.
bool is_bookkeeping(const fs::path& path);

// An unpacked copy beside its archive is the same file.
bool has_unpacked_copy(const fs::path& path);

// A folder's entries in order, without hidden ones. None if it is no folder.
std::vector<fs::path> entries_of(const fs::path& folder);

// Those whose names end in `suffix`, compressed or not.
std::vector<fs::path> files_ending(const fs::path& folder, std::string_view suffix);

// The one such entry; empty if there is none.
fs::path file_ending(const fs::path& folder, std::string_view suffix);

// Throws unless the path exists.
void expect_exists(const fs::path& path, const std::string& key = "path");

}  // namespace disttrain
