#pragma once

#include <string>
#include <vector>

#include "core/file.h"
#include "data/batch.h"

// From the path that a user gives to the files that it stands for.
namespace disttrain {

struct TableFile {
  fs::path path;
  Split split = Split::train;
  std::vector<std::pair<std::string, std::string>> partition{};  // from folders named key=value
  std::vector<fs::path> documents{};  // for a folder of texts, which counts as one file
};

// A file, a glob, or a folder with all the tables under it. `key` is the option to blame.
std::vector<TableFile> find_tables(const fs::path& path, const std::string& key,
                                   Split split = Split::train);

std::vector<fs::path> paths_of(const std::vector<TableFile>& files);

// Which part a word such as "val" stands for, if any.
Split split_named(std::string_view word);

// Likewise the one such word in a file's name, such as "sales_test.csv".
Split split_within(const fs::path& path);

// A folder's entries in order, without hidden ones. None if it is no folder.
std::vector<fs::path> entries_of(const fs::path& folder);

// Those whose names end in `suffix`, compressed or not.
std::vector<fs::path> files_ending(const fs::path& folder, std::string_view suffix);

// The one such entry; empty if there is none.
fs::path file_ending(const fs::path& folder, std::string_view suffix);

// Throws unless the path exists.
void expect_exists(const fs::path& path, const std::string& key = "path");

}  // namespace disttrain
