#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "core/file.h"
#include "data/arrays.h"
#include "data/batch.h"

// From the path that a user gives to the files that it stands for.
namespace disttrain {

struct TableFile {
  fs::path path;
  Split split = Split::train;
  std::vector<std::pair<std::string, std::string>> partition{};  // from folders named key=value
  std::vector<fs::path> documents{};  // for a folder of texts, which counts as one file
  bool is_of_other_format = false;    // no such file is returned from here
};

// A file, a glob, or a folder with all the tables under it. `key` is the option to blame.
std::vector<TableFile> find_tables(const fs::path& path, const std::string& key);

// Likewise, but where a folder's entries are named for parts, each file has its part. Training
// files come first.
std::vector<TableFile> find_parts(const fs::path& path, const std::string& key,
                                  std::vector<Remark>& remarks);

// Makes `held` the part `split` of `files`. One that is among the training files too, by any name,
// leaves them.
void hold_out(std::vector<TableFile>& files, std::vector<TableFile> held, Split split,
              const std::string& key);

// Of files or folders in the order of their parts, so that no training data is scored.
template <class Source>
void keep_last_part(std::vector<Source>& sources, std::vector<Remark>& remarks) {
  const Split last = sources.empty() ? Split::none : sources.back().split;
  if (std::erase_if(sources, [&](const Source& source) { return source.split != last; }) > 0)
    remarks.push_back({false, fmt::format("Only the {} part is read", name_of(last))});
}

std::vector<fs::path> paths_of(const std::vector<TableFile>& files);

// Which part a word such as "val" stands for, if any.
Split split_named(std::string_view word);

// Likewise the one such word in a file's name, such as "sales_test.csv".
Split split_within(const fs::path& path);

}  // namespace disttrain
