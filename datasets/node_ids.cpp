#include "datasets/node_ids.h"

#include <algorithm>

#include "core/pipeline.h"
#include "core/text.h"

namespace disttrain {

NodeIds::NodeIds(const Table& nodes, const std::string& column) : file_(nodes.name()) {
  for (const Table::Block& block : nodes.blocks()) {
    if (column.empty()) {
      for (int64_t row = block.rows.begin; row < block.rows.end; ++row)
        ids_.add(std::to_string(row));
      continue;
    }
    const Cells cells = nodes.read(block, column);
    for (int64_t row = 0; row < block.rows.size(); ++row) {
      const std::string_view id = cells.id(cells.codes()[row]);
      if (id.empty()) throw InputError("{} is no id for a node", cells.where_row(row));
      if (ids_.add(id) < block.rows.begin + row)
        throw InputError("{} is listed twice", cells.where_row(row));
    }
  }
}

std::vector<int32_t> NodeIds::nodes_of(const Cells& cells) const {
  return cells.map([&](int32_t code) { return ids_.find(cells.id(code)); });
}

std::span<Edge> NodeIds::read_edges(const Table& edges, const std::string& source,
                                    const std::string& target, ArrayWriter& arrays) const {
  const std::span<Edge> found = arrays.scratch<Edge>(edges.rows());
  int64_t count = 0;
  std::string first_unknown;
  const auto read = [&](int64_t index) {
    const Table::Block& block = edges.blocks()[index];
    return std::tuple(&block, nodes_of(edges.read(block, source)),
                      nodes_of(edges.read(block, target)));
  };
  map_in_order(std::ssize(edges.blocks()), read, [&](const auto& ends) {
    const auto& [block, from, to] = ends;
    for (int64_t row = 0; row < std::ssize(from); ++row) {
      if (from[row] >= 0 && to[row] >= 0) {
        found[count++] = {.target = to[row], .source = from[row]};
      } else if (first_unknown.empty()) {
        first_unknown = edges.read(*block, from[row] < 0 ? source : target).where_row(row);
      }
    }
  });
  if (count == 0) {
    throw InputError("{} is not a node of {}, and no edge joins two that are", first_unknown,
                     file_);
  }
  if (count < edges.rows()) {
    arrays.warn(fmt::format("left out {} of {} to nodes that {} lacks. The first is at {}",
                            with_commas(edges.rows() - count), counted(edges.rows(), "edge"), file_,
                            first_unknown));
  }
  return found.first(count);
}

void NodeIds::assign(const std::vector<TableFile>& lists, std::span<Split> splits) const {
  std::vector<Split> listed(splits.size(), Split::none);
  for (const TableFile& list : lists) {
    std::vector<Remark> unused;
    const Table table({list}, {}, {.header = Expectation::Header::none, .separator = "\t"}, unused);
    for (const Table::Block& block : table.blocks()) {
      const Cells cells = table.read(block, table.columns()[0]);
      const std::vector<int32_t> nodes = nodes_of(cells);
      for (int64_t row = 0; row < std::ssize(nodes); ++row) {
        const int32_t node = nodes[row];
        const bool is_header = node < 0 && block.rows.begin + row == 0 &&
                               column_key(cells.text(cells.codes()[0])).ends_with("id");
        if (is_header) continue;
        if (node < 0) throw InputError("{} is not a node of {}", cells.where_row(row), file_);
        if (splits[node] == Split::none)
          throw InputError("{} is a node with no label", cells.where_row(row));
        // The user's own validation list may draw on the published training list.
        if (listed[node] != Split::none &&
            (listed[node] != Split::train || &list != &lists.back() ||
             list.split != Split::validation)) {
          throw InputError("{} is in a part already", cells.where_row(row));
        }
        listed[node] = list.split;
      }
    }
  }
  const bool lists_training = std::ranges::count(lists, Split::train, &TableFile::split) > 0;
  for (size_t node = 0; node < splits.size(); ++node) {
    if (lists_training || listed[node] != Split::none) splits[node] = listed[node];
  }
}

}  // namespace disttrain
