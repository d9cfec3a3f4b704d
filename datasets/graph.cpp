#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <unordered_map>

#include "core/log.h"
#include "core/text.h"
#include "data/node_graph.h"
#include "datasets/catalogue.h"
#include "datasets/delimited_file.h"

namespace disttrain {
namespace {

constexpr int64_t most_classes = 1'000'000;

// Appends columns [first, size - skip_last) as one node's features.
void read_features(const DelimitedFile& file, size_t first, size_t skip_last, NodeGraph& graph) {
  const auto others = static_cast<int64_t>(first + skip_last);
  if (graph.width == 0) graph.width = std::max<int64_t>(1, std::ssize(file) - others);
  file.expect_size(graph.width + others);
  for (size_t column = first; column + skip_last < file.size(); ++column) {
    graph.features.push_back(file.number(column));
  }
}

int32_t read_node(const DelimitedFile& file, size_t column, const NodeGraph& graph) {
  const int64_t node = file.integer(column);
  if (node < 0 || node >= std::ssize(graph.labels)) {
    file.fail(fmt::format("there is no node {}: they are 0 to {}", node, graph.labels.size() - 1));
  }
  return static_cast<int32_t>(node);
}

float read_class(const DelimitedFile& file) {
  file.expect_size(1);
  const int64_t label = lower_case(file[0]) == "nan" ? -1 : file.integer(0);
  if (label >= most_classes) file.fail(fmt::format("classes must be below {}", most_classes));
  return label < 0 ? no_label : static_cast<float>(label);
}

// Features, labels, edges, and perhaps the train, valid and test lists.
NodeGraph read_ogb(const std::vector<fs::path>& files) {
  NodeGraph graph;
  for (DelimitedFile file(files[0]); file.next();) read_features(file, 0, 0, graph);
  for (DelimitedFile file(files[1]); file.next();) graph.labels.push_back(read_class(file));
  if (graph.width == 0) throw InputError("{} has no nodes", files[0].string());
  if (std::ssize(graph.features) != std::ssize(graph.labels) * graph.width) {
    throw InputError("{} has {} lines, but {} has {}", files[0].string(),
                     std::ssize(graph.features) / graph.width, files[1].string(),
                     graph.labels.size());
  }
  for (DelimitedFile file(files[2]); file.next();) {
    file.expect_size(2);
    graph.edges.emplace_back(read_node(file, 0, graph), read_node(file, 1, graph));
  }
  std::vector<bool> listed(graph.labels.size());
  const std::array lists{&graph.splits.train, &graph.splits.validation, &graph.splits.test};
  for (size_t split = 0; 3 + split < files.size(); ++split) {
    for (DelimitedFile file(files[3 + split]); file.next();) {
      file.expect_size(1);
      const int32_t node = read_node(file, 0, graph);
      if (std::isnan(graph.labels[node])) file.fail(fmt::format("node {} has no label", node));
      if (listed[node]) file.fail(fmt::format("node {} is in a split already", node));
      listed[node] = true;
      lists.at(split)->push_back(node);
    }
  }
  for (int64_t node = 0; files.size() == 3 && node < std::ssize(graph.labels); ++node) {
    if (!std::isnan(graph.labels[node])) graph.splits.train.push_back(node);
  }
  return graph;
}

using Classes = std::map<std::string, std::vector<int32_t>>;  // each name's nodes

// Sets the labels, and returns the names, one a line. A slip in a name must not become a class
// unseen.
std::vector<uint8_t> number_classes(const Classes& classes, const fs::path& file,
                                    std::vector<float>& labels) {
  std::vector<uint8_t> names;
  std::map<std::string, std::string> spellings;
  for (const auto& [name, members] : classes) {
    for (const int32_t node : members) labels[node] = static_cast<float>(spellings.size());
    const auto [known, is_new] =
        spellings.emplace(lower_case(name.substr(0, name.find_last_not_of('.') + 1)), name);
    if (!is_new) {
      throw InputError("{}: the classes {} and {} look like one; spell them alike", file.string(),
                       excerpt(known->second), excerpt(name));
    }
    if (members.size() == 1)
      log::warning("{}: only one node has the class {}", file.string(), excerpt(name));
    std::ranges::copy(name + "\n", std::back_inserter(names));
  }
  return names;
}

// `content` has lines of id, features and class name; `cites` has pairs of ids.
NodeGraph read_linqs(const fs::path& content, const fs::path& cites, ArrayWriter& arrays) {
  NodeGraph graph;
  std::unordered_map<std::string, int32_t> nodes;
  Classes classes;
  for (DelimitedFile file(content); file.next();) {
    read_features(file, 1, 1, graph);
    const auto node = static_cast<int32_t>(nodes.size());
    if (!nodes.emplace(file[0], node).second) file.fail(excerpt(file[0]) + " is listed twice");
    classes[std::string(file[file.size() - 1])].push_back(node);
  }
  if (nodes.empty()) throw InputError("{} has no nodes", content.string());
  graph.labels.resize(nodes.size());
  arrays.add("fitted.class_names", number_classes(classes, content, graph.labels));

  int64_t dangling = 0;
  for (DelimitedFile file(cites); file.next();) {
    file.expect_size(2);
    const auto from = nodes.find(std::string(file[0]));
    const auto to = nodes.find(std::string(file[1]));
    if (from == nodes.end() || to == nodes.end())
      ++dangling;
    else
      graph.edges.emplace_back(from->second, to->second);
  }
  if (dangling > std::ssize(graph.edges)) {
    throw InputError("{}: most edges name nodes that {} lacks", cites.string(), content.string());
  }
  if (dangling > 0) {
    log::warning("{}: left out {} to nodes that {} lacks", cites.string(),
                 counted(dangling, "edge"), content.filename().string());
  }
  graph.splits = Splits::consecutive(std::ssize(nodes), 0);
  return graph;
}

fs::path required_file(const fs::path& folder, std::string_view name) {
  for (const fs::path& file : files_ending(folder, name)) {
    if (name.starts_with('.') || file.filename().string().starts_with(name)) return file;
  }
  throw OptionError("path", "{} has no {} file", folder.string(), name);
}

class GraphReader : public Reader {
 public:
  void declare(Options& options) override {
    options
        .add("path", path_, "A folder with `raw/` and `split/`, or with `.content` and `.cites`.")
        .required = true;
    options.add_choice("normalize", normalize_,
                       "`rows` scales each node's features to sum to 1; `auto` does so if all "
                       "features are 0 or 1.",
                       {"auto", "rows", "none"});
    holdout_.declare(options);
  }

  std::vector<fs::path> sources() const override {
    expect_exists(path_);
    if (const fs::path content = file_ending(path_, ".content"); !content.empty()) {
      return {content, required_file(path_, ".cites")};
    }
    if (!fs::is_directory(path_ / "raw")) {
      throw OptionError("path", "{} is not a folder with raw/, or with .content and .cites files",
                        path_.string());
    }
    std::vector<fs::path> files;
    for (const char* name : {"node-feat.csv", "node-label.csv", "edge.csv"}) {
      files.push_back(required_file(path_ / "raw", name));
    }
    if (const fs::path split = file_ending(path_ / "split", ""); !split.empty()) {
      for (const char* name : {"train.csv", "valid.csv", "test.csv"}) {
        files.push_back(required_file(split, name));
      }
    }
    return files;
  }

  void parse(ArrayWriter& arrays) const override {
    const std::vector<fs::path> files = sources();
    write_node_graph(files.size() == 2 ? read_linqs(files[0], files[1], arrays) : read_ogb(files),
                     normalize_, holdout_, arrays);
  }

  std::unique_ptr<Dataset> open(const Arrays& arrays) const override {
    return open_node_graph(arrays);
  }

 private:
  fs::path path_;
  Normalize normalize_ = Normalize::automatic;
  Holdout holdout_;
};

}  // namespace

std::unique_ptr<Reader> make_graph_reader() { return std::make_unique<GraphReader>(); }

}  // namespace disttrain
