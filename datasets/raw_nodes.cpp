// Ids of nodes, for a trained model of a graph.
#include "data/holdout.h"
#include "datasets/node_ids.h"
#include "features/labels.h"
#include "features/raw_table.h"

namespace disttrain {
namespace {

// One chunk, since any node may hear any other.
class RawNodes : public RawTable {
 public:
  RawNodes(Table rows, const std::string& id, const std::string& label, const NodeIds& ids,
           const RawRequest& request)
      : RawTable(std::move(rows), request, {{"id", id}}) {
    const KnownLabels known(request.fitted);
    std::vector<float> labels(ids.size(), no_label);
    for (const Table::Block& block : table().blocks()) {
      add_texts(block, chunk_);
      const Cells cells = table().read(block, id);
      const std::vector<int32_t> nodes = ids.nodes_of(cells);
      const std::vector<float> own =
          label.empty() ? std::vector<float>() : known.of(table().read(block, label));
      for (int64_t row = 0; row < std::ssize(nodes); ++row) {
        if (nodes[row] < 0)
          throw InputError("{} is not a node of {}", cells.where_row(row), ids.file());
        if (!own.empty()) labels[nodes[row]] = own[row];
        chunk_.picks.push_back(nodes[row]);
      }
    }
    request.scratch.add("labels", std::move(labels));
    const std::span<int64_t> all = request.scratch.scratch<int64_t>(ids.size());
    std::iota(all.begin(), all.end(), 0);
    request.scratch.add(split_array(Split::test), all);
    arrays_ = request.scratch.open();
    graph_ = open_node_graph(*arrays_, {});
    chunk_.samples = ids.size();
    chunk_.fill = [this](Range range, Batch& batch) {
      graph_->fill({.split = Split::test, .positions = range}, batch);
    };
  }

  int64_t chunks() const override { return chunk_.rows > 0 ? 1 : 0; }
  RawChunk read(int64_t /*chunk*/) const override { return chunk_; }

 private:
  std::unique_ptr<Arrays> arrays_;
  std::unique_ptr<Dataset> graph_;
  RawChunk chunk_;
};

}  // namespace

std::unique_ptr<RawInput> open_raw_nodes(const NodeIds& ids, const Words& id_names,
                                         const std::string& label, const RawRequest& request) {
  Table table = read_id_table(id_names, {}, request);
  const bool by_place = !table.has_names();
  const std::string id = by_place ? "column_1" : table.find("dataset.id", "", id_names);
  std::string labels;
  if (request.needs_labels())
    labels = by_place && table.has("column_2") ? table.columns().back() : find_label(table, label);
  return std::make_unique<RawNodes>(std::move(table), id, labels, ids, request);
}

}  // namespace disttrain
