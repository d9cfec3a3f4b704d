#include <algorithm>

#include "data/samples.h"
#include "datasets/catalogue.h"
#include "datasets/graph_files.h"
#include "datasets/node_ids.h"
#include "datasets/usual_names.h"
#include "features/encode.h"
#include "features/fit.h"
#include "features/labels.h"
#include "features/validation.h"
#include "table/folders.h"

namespace disttrain {
namespace {

using Format = GraphFiles::Layout;

class GraphReader : public Reader {
 public:
  void declare(Options& options) override {
    options.add("path", path_,
                "A folder with `raw/` and `split/`, with `.content` and `.cites`, or with tables "
                "named `nodes` and `edges`.");
    options.add("nodes", nodes_,
                "Or else a table with a row for each node: a file, a glob or a folder.");
    options.add("edges", edges_, "And a table with a row for each edge.");
    options.add("id", id_, "The nodes' column of ids. By default, one with a name such as id.");
    options.add("source", source_,
                "The column that edges come from. By default, one with a name such as source.");
    options.add("target", target_,
                "The column that edges go to. By default, one with a name such as target.");
    options.add("directed", directed_,
                "A node hears only the sources of the edges that point to it.");
    options.add_choice(
        "normalize", normalize_,
        "`rows` scales each node's numbers to sum to 1; `auto` does so if all are 0 or 1.",
        {"auto", "rows", "none"});
    sampling_.declare(options);
    labels_.declare(options);
    holdout_.declare(options);
    conventions_.declare(options);
    features_.declare(options);
  }

  void check() const override {
    features_.check();
    conventions_.check();
  }

  void prefer(const DataRecipe& recipe) override { sampling_.prefer(recipe); }

  std::vector<fs::path> sources() const override {
    std::vector<fs::path> paths = files().paths();
    std::ranges::copy(features_.vocabulary_files(), std::back_inserter(paths));
    return paths;
  }

  void parse(ArrayWriter& arrays, const Arrays* earlier) const override {
    const GraphFiles found = files();
    const bool is_published = found.layout != Format::tables;
    const auto [nodes, id] = read_nodes(found, arrays);
    const NodeIds ids(nodes, id);
    read_edges(found, ids, nodes.rows(), arrays);

    const std::optional<Table> own_labels = read_label_file(found, nodes, arrays);
    const Table& labelled = own_labels ? *own_labels : nodes;
    LabelOptions labels = labels_;
    if (is_published && labels.label.empty()) labels.label = labelled.columns().back();
    if (found.layout == Format::ogb && labels.task == LabelOptions::Task::automatic)
      labels.task = LabelOptions::Task::multiclass;
    const LabelColumns columns(labelled, labels);
    const std::span<Split> splits = split_rows(labelled, columns, arrays, /*warns=*/false);
    ids.assign(found.lists, splits);
    if (!hold_out_by_column(nodes, holdout_, splits, arrays)) holdout_.draw(splits);
    holdout_.write(splits, arrays);
    Signature signature = write_labels({labelled, splits}, columns, labels, arrays, earlier);

    Words taken = own_labels ? Words{} : columns.all();
    taken.push_back(id);
    std::ranges::replace(splits, Split::none,
                         Split::train);  // unlabelled nodes are part of training
    const std::vector<Feature> features =
        fit_features({nodes, splits}, features_for(found.layout), taken, arrays, earlier);
    signature.inputs =
        encode_features(nodes, features, arrays, normalizes_rows(features, arrays, earlier));
    write_signature(signature, arrays);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return open_node_graph(arrays, sampling_);
  }

  // The graph is read as it is today, so it may have grown since training.
  std::unique_ptr<RawInput> open_raw(const RawRequest& request) const override {
    const GraphFiles found = files();
    const auto [nodes, id] = read_nodes(found, request.scratch);
    const NodeIds ids(nodes, id);
    read_edges(found, ids, nodes.rows(), request.scratch);
    encode_features(nodes, load_features(request.fitted), request.scratch,
                    request.fitted.count("rows_normalized") != 0);
    write_signature(request.signature, request.scratch);
    return open_raw_nodes(ids, id_.empty() ? usual::node : Words{id_}, labels_.label, request);
  }

  Words options_of_open() const override { return {"fanouts"}; }

 private:
  enum class Normalize { automatic, rows, none };

  GraphFiles files() const {
    if (path_.empty() == nodes_.empty() || nodes_.empty() != edges_.empty()) {
      throw OptionError("path", "give either this, or both nodes and edges");
    }
    if (!path_.empty()) expect_exists(path_);
    GraphFiles found = path_.empty() ? GraphFiles{Format::tables, find_tables(nodes_, "nodes"),
                                                  find_tables(edges_, "edges")}
                                     : GraphFiles::in_folder(path_);
    if (found.nodes.empty()) {
      throw OptionError("path",
                        "{} is not a folder with raw/, with .content and .cites files, or with "
                        "tables named nodes and edges",
                        path_.string());
    }
    if (const fs::path& list = holdout_.validation.path; !list.empty()) {
      expect_exists(list, "validation");
      std::erase_if(found.lists,
                    [](const TableFile& file) { return file.split == Split::validation; });
      found.lists.push_back({list, Split::validation});
    }
    return found;
  }

  // With the column of their ids, if they have one.
  std::pair<Table, std::string> read_nodes(const GraphFiles& found, ArrayWriter& arrays) const {
    const bool is_published = found.layout != Format::tables;
    const Expectation headerless{.header = Expectation::Header::none};
    const Table nodes(
        found.nodes, conventions_,
        is_published ? headerless : Expectation{.anchors = id_.empty() ? usual::node : Words{id_}},
        arrays.remarks());
    if (nodes.rows() == 0) throw InputError("{} has no nodes", nodes.name());
    if (!is_published) return {nodes, nodes.find("id", id_, usual::node)};
    return {nodes, found.layout == Format::linqs ? nodes.columns()[0] : ""};
  }

  void read_edges(const GraphFiles& found, const NodeIds& ids, int64_t nodes,
                  ArrayWriter& arrays) const {
    using enum Expectation::Header;
    const Table edges(found.edges, {},
                      {.header = found.layout == Format::tables ? optional : none,
                       .anchors = source_.empty() ? usual::source : Words{source_}},
                      arrays.remarks());
    if (edges.rows() == 0) throw InputError("{} has no edges", edges.name());
    const bool by_place = !edges.has_names() && edges.has("column_2") && source_.empty();
    std::string source = by_place ? "column_1" : edges.find("source", source_, usual::source);
    std::string target = by_place ? "column_2" : edges.find("target", target_, usual::target);
    if (found.layout == Format::linqs) std::swap(source, target);  // the cited paper comes first
    const std::span<Edge> all = ids.read_edges(edges, source, target, arrays);
    write_edges(all, nodes, directed_, arrays);
  }

  static std::optional<Table> read_label_file(const GraphFiles& found, const Table& nodes,
                                              ArrayWriter& arrays) {
    if (found.labels.empty()) return std::nullopt;
    Conventions conventions;
    conventions.missing = {"-1", "-1.0"};
    Table labels(found.labels, conventions,
                 {.header = Expectation::Header::none, .names = {"label"}}, arrays.remarks());
    if (labels.rows() == nodes.rows()) return labels;
    throw InputError("{} has {} lines, but {} has {}", nodes.name(), nodes.rows(), labels.name(),
                     labels.rows());
  }

  // Published features are numbers, ready for use.
  FeatureOptions features_for(Format layout) const {
    FeatureOptions options = features_;
    if (layout == Format::tables) return options;
    if (options.numeric.empty() && options.categorical != Words{"*"}) options.numeric = {"*"};
    if (options.numeric.empty()) return options;
    Transform& untouched = options.transforms.emplace_back("*", Transform()).second;
    untouched.normalize = false;
    untouched.log = false;
    return options;
  }

  bool normalizes_rows(const std::vector<Feature>& features, ArrayWriter& arrays,
                       const Arrays* earlier) const {
    const auto is_flag = [](const Feature& feature) { return feature.is_flag; };
    bool by_rows = normalize_ == Normalize::rows ||
                   (normalize_ == Normalize::automatic && std::ranges::all_of(features, is_flag));
    if (earlier != nullptr) by_rows = earlier->count("rows_normalized") != 0;
    arrays.add_count("fitted.rows_normalized", by_rows ? 1 : 0);
    return by_rows;
  }

  fs::path path_;
  fs::path nodes_;
  fs::path edges_;
  std::string id_;
  std::string source_;
  std::string target_;
  bool directed_ = false;
  Normalize normalize_ = Normalize::automatic;
  NeighbourSampling sampling_;
  LabelOptions labels_;
  Holdout holdout_;
  Conventions conventions_;
  FeatureOptions features_;
};

}  // namespace

std::unique_ptr<Reader> make_graph_reader() { return std::make_unique<GraphReader>(); }

}  // namespace disttrain
