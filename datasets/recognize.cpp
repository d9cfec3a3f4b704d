#include "datasets/recognize.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/log.h"
#include "core/text.h"
#include "data/cache.h"
#include "datasets/class_folders.h"
#include "datasets/graph_files.h"
#include "datasets/table_reader.h"
#include "datasets/usual_names.h"
#include "features/labels.h"
#include "image/decode.h"
#include "table/folders.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

Json config_of(const char* model, const char* type, const fs::path& path) {
  return {{"model", model}, {"dataset", {{"type", type}, {"path", path.string()}}}};
}

// The formats that are known by their files' names. Null for any other.
Json by_names(const fs::path& path, const std::string& label) {
  const auto has = [&](std::string_view ending) {
    return !files_ending(path, ending).empty() ||
           uncompressed_name(path).string().ends_with(ending);
  };
  if (has("-ubyte")) return config_of("cifar_cnn", "idx", path);
  if (has("data_batch_1.bin") || has("train.bin")) return config_of("resnet20", "cifar", path);
  if (has("adult.data")) return config_of("mlp", "adult", path);
  if (has(".train.rating") || has("u.data") || has("ratings.dat") ||
      (label.empty() && fs::exists(path / "ratings.csv"))) {
    return config_of("ncf", "ratings", path);
  }
  std::vector<Remark> unused;
  if (const auto folders = find_class_folders(path, is_image_file, unused); folders.size() > 1) {
    const fs::path& first = folders[0].files[0];
    const bool is_small =
        decode_image(read_text(first, largest_image_file), first).size.height <= 64;
    return config_of(is_small ? "cifar_cnn" : "resnet18", "images", path);
  }
  const std::vector<ClassFolder> texts = find_class_folders(path, is_document, unused);
  if (texts.size() > 1 && !texts[0].is_partition()) return config_of("sentiment", "text", path);
  return {};
}

bool has_one_of(const Table& table, const Words& names) {
  try {
    return !table.find("", "", names, /*needed=*/false).empty();
  } catch (const OptionError&) {
    return true;  // several, which training will ask about
  }
}

void choose_label(const Table& table, const std::string& given, Json& dataset) {
  const std::string usual = find_label(table, given, /*needed=*/false);
  dataset["label"] = usual.empty() ? table.columns().back() : usual;
  if (usual.empty())
    log::warning("taking the last column, {}, as the label. --label names another",
                 table.columns().back());
}

// Every event is a positive, which a row that was shown but not clicked is not.
void refuse_outcomes(const Table& table) {
  for (const std::string& column : table.columns()) {
    std::set<std::string> values;
    for (size_t index = 0; index < table.blocks().size() && values.size() <= 2; ++index) {
      const Cells cells = table.read(table.blocks()[index], column);
      for (int32_t code = 0; code < cells.distinct() && values.size() <= 2; ++code) {
        if (!cells.is_missing(code)) values.insert(lower_case(plain_id(cells.text(code))));
      }
    }
    using Set = std::set<std::string>;
    if (values != Set{"0", "1"} && values != Set{"false", "true"} && values != Set{"no", "yes"})
      continue;
    throw InputError(
        R"({0} has users and items, but {1} says yes or no. To predict it, give --label {1}. To take every row as a positive, use the model "ncf" and the dataset "ratings")",
        table.name(), column);
  }
}

Json by_columns(const fs::path& path, const std::string& label) {
  std::vector<Remark> unused;
  const std::vector<TableFile> files = TableReader().locate(criteo_file(path), "DATA", unused);
  const Table table({files[0]}, {}, {.header = Expectation::Header::optional, .anchors = {label}},
                    unused);
  if (table.rows() == 0) throw InputError("{} has no rows", table.name());
  const bool is_headerless = !table.has_names();
  if ((table.has("i13") && table.has("c26")) ||
      (is_headerless && table.columns().size() == 40 && label.empty())) {
    return config_of("deepfm", "criteo", path);
  }
  if (label.empty() && !has_one_of(table, LabelOptions::usual_names()) &&
      has_one_of(table, usual::user) && has_one_of(table, usual::item)) {
    refuse_outcomes(table);
    return config_of("ncf", "ratings", path);
  }
  const bool is_text = table.columns().size() <= 3 && has_one_of(table, usual::text);
  Json config = is_text ? config_of("sentiment", "text", path) : config_of("mlp", "table", path);
  if (is_headerless) config["dataset"]["columns"] = table.columns();
  choose_label(table, label, config["dataset"]);
  return config;
}

}  // namespace

Json recognize(const fs::path& path, const std::string& label) {
  const CacheLease lease;
  if (const GraphFiles graph = GraphFiles::in_folder(path); !graph.nodes.empty()) {
    Json config = config_of("gcn", "graph", path);
    std::vector<Remark> unused;
    if (graph.layout == GraphFiles::Layout::tables)
      choose_label(Table(graph.nodes, {}, {}, unused), label, config["dataset"]);
    return config;
  }
  const Json named = by_names(path, label);
  return named.is_null() ? by_columns(path, label) : named;
}

}  // namespace disttrain
