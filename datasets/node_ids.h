#pragma once

#include "data/node_graph.h"
#include "table/table.h"

namespace disttrain {

// A graph's nodes by id, for reading the files that refer to them.
class NodeIds {
 public:
  // With no column, the ids are the rows' numbers.
  NodeIds(const Table& nodes, const std::string& column);

  // Edges to unknown nodes are counted and left out.
  std::span<Edge> read_edges(const Table& edges, const std::string& source,
                             const std::string& target, ArrayWriter& arrays) const;

  // Puts the nodes that each file lists, one a line, into its part. If a file lists the training
  // nodes, there are no others.
  void assign(const std::vector<TableFile>& lists, std::span<Split> splits) const;

  // -1 for an unknown one.
  std::vector<int32_t> nodes_of(const Cells& cells) const;
  int64_t size() const { return ids_.size(); }
  const std::string& file() const { return file_; }

 private:
  StringIndex ids_;
  std::string file_;
};

// The request's scratch arrays must hold the graph's edges, features and signature.
std::unique_ptr<RawInput> open_raw_nodes(const NodeIds& ids, const Words& id_names,
                                         const std::string& label, const RawRequest& request);

}  // namespace disttrain
