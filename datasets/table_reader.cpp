#include "datasets/table_reader.h"

#include <algorithm>

#include "data/samples.h"
#include "datasets/catalogue.h"
#include "features/encode.h"
#include "features/fit.h"
#include "features/labels.h"
#include "features/validation.h"

namespace disttrain {
namespace {

constexpr const char* comma_mark = "decimal_comma";

}  // namespace

void TableReader::declare(Options& options) {
  declare_rows(options);
  features_.declare(options);
}

void TableReader::declare_rows(Options& options) {
  options.add("path", path_, "A file, a glob, or a folder of files.").required = true;
  options.add("test_path", test_path_, "The test part, likewise.");
  labels_.declare(options);
  holdout_.declare(options);
  conventions_.declare(options);
  options.add("shuffle_mb", shuffle_mb_,
              "Parsed data larger than this is shuffled in blocks, so that only this much of it "
              "need be in memory.",
              {.min = 0.001, .max = 1e9});
}

void TableReader::check() const {
  features_.check();
  conventions_.check();
}

std::vector<TableFile> TableReader::locate(const fs::path& path, const std::string& key,
                                           std::vector<Remark>& remarks) const {
  return find_parts(path, key, remarks);
}

std::vector<TableFile> TableReader::files(std::vector<Remark>& remarks) const {
  std::vector<TableFile> all = locate(path_, "path", remarks);
  for (const auto& [path, key, split] :
       {std::tuple{holdout_.validation.path, "validation", Split::validation},
        {test_path_, "test_path", Split::test}}) {
    if (!path.empty()) hold_out(all, locate(path, key, remarks), split, key);
  }
  return all;
}

std::vector<fs::path> TableReader::sources() const {
  std::vector<Remark> unused;
  std::vector<fs::path> paths = paths_of(files(unused));
  std::ranges::copy(features_.vocabulary_files(), std::back_inserter(paths));
  return paths;
}

void TableReader::parse(ArrayWriter& arrays, const Arrays* earlier) const {
  const Table table(
      files(arrays.remarks()), conventions_,
      {.anchors = labels_.label.empty() ? LabelOptions::usual_names() : Words{labels_.label}},
      arrays.remarks());
  const LabelColumns columns(table, labels_);
  const std::span<Split> splits = split_rows(table, columns, arrays);
  if (!hold_out_by_column(table, holdout_, splits, arrays)) holdout_.draw(splits);
  holdout_.write(splits, arrays);

  const TrainingRows rows{table, splits};
  Signature signature = write_labels(rows, columns, labels_, arrays, earlier);
  signature.inputs = encode_features(
      table, fit_features(rows, features_of(table), columns.all(), arrays, earlier), arrays);
  write_signature(signature, arrays);
  if (table.has_decimal_commas()) arrays.hints.emplace_back(comma_mark);
}

std::unique_ptr<Dataset> TableReader::open(const Arrays& arrays) const {
  return open_samples(arrays, shuffle_mb_ * 1e6);
}

Table TableReader::read_raw(const std::vector<TableFile>& files, Words anchors,
                            const RawRequest& request) const {
  Expectation expectation{.anchors = std::move(anchors),
                          .keeps_empty_rows = !request.needs_labels()};
  for (const std::string& name :
       labels_.label.empty() ? LabelOptions::usual_names() : Words{labels_.label}) {
    if (expectation.optional_name.empty() &&
        std::ranges::count(conventions_.columns, column_key(name), column_key) > 0)
      expectation.optional_name = column_key(name);
  }
  Conventions conventions = conventions_;
  conventions.expects_comma = request.serving.has(comma_mark);
  return {files, conventions, expectation, request.scratch.remarks()};
}

std::string TableReader::raw_label(const Table& table, const RawRequest& request) const {
  if (!request.needs_labels()) return "";
  return table.has("label") && !table.has(column_key(labels_.label))
             ? "label"
             : find_label(table, labels_.label);
}

std::unique_ptr<RawInput> TableReader::open_raw(const RawRequest& request) const {
  std::vector<Feature> features = load_features(request.fitted);
  Words columns;
  for (const Feature* feature : with_crossed(features)) columns.push_back(feature->column);
  Table table =
      read_raw(find_input(request), conventions_.columns.empty() ? columns : Words(), request);
  const std::string label = raw_label(table, request);
  return open_raw_rows(std::move(table), std::move(features), label, request);
}

std::unique_ptr<Reader> make_table_reader() { return std::make_unique<TableReader>(); }

}  // namespace disttrain
