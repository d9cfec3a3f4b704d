#pragma once

#include "table/files.h"

namespace disttrain {

// Where the parts of a graph are.
struct GraphFiles {
  enum class Layout { tables, ogb, linqs };

  Layout layout = Layout::tables;
  std::vector<TableFile> nodes{};
  std::vector<TableFile> edges{};
  std::vector<TableFile> labels{};  // if they are not among the nodes' columns
  std::vector<TableFile> lists{};   // of the nodes in a part

  // No nodes if the folder holds no graph.
  static GraphFiles in_folder(const fs::path& folder);

  std::vector<fs::path> paths() const;
};

}  // namespace disttrain
