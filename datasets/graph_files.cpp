#include "datasets/graph_files.h"

#include <algorithm>

#include "config/options.h"
#include "core/text.h"
#include "table/folders.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

fs::path required_file(const fs::path& folder, std::string_view name) {
  for (const fs::path& file : files_ending(folder, name)) {
    if (name.starts_with('.') || file.filename().string().starts_with(name)) return file;
  }
  throw OptionError("path", "{} has no {} file", folder.string(), name);
}

std::vector<TableFile> tables_named(const fs::path& folder, std::string_view stem) {
  for (const fs::path& entry : entries_of(folder)) {
    if (lower_case(uncompressed_name(entry).stem().string()) == stem)
      return find_tables(entry, "path");
  }
  return {};
}

}  // namespace

GraphFiles GraphFiles::in_folder(const fs::path& folder) {
  if (const fs::path content = file_ending(folder, ".content"); !content.empty()) {
    return {Layout::linqs, {{content}}, {{required_file(folder, ".cites")}}};
  }
  const fs::path raw = folder / "raw";
  if (files_ending(raw, "edge.csv").empty()) {
    GraphFiles files{Layout::tables, tables_named(folder, "nodes"), tables_named(folder, "edges")};
    return files.edges.empty() ? GraphFiles{} : files;
  }
  GraphFiles files{Layout::ogb,
                   {{required_file(raw, "node-feat.csv")}},
                   {{required_file(raw, "edge.csv")}},
                   {{required_file(raw, "node-label.csv")}}};
  if (const fs::path split = file_ending(folder / "split", ""); !split.empty()) {
    files.lists = {{required_file(split, "train.csv"), Split::train},
                   {required_file(split, "valid.csv"), Split::validation},
                   {required_file(split, "test.csv"), Split::test}};
  }
  return files;
}

std::vector<fs::path> GraphFiles::paths() const {
  std::vector<fs::path> all;
  for (const auto* files : {&nodes, &edges, &labels, &lists})
    std::ranges::copy(paths_of(*files), std::back_inserter(all));
  return all;
}

}  // namespace disttrain
