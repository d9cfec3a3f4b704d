#include "features/raw_table.h"

#include <numeric>

#include "core/text.h"
#include "data/samples.h"
#include "features/encode.h"
#include "features/labels.h"
#include "features/look_alikes.h"

namespace disttrain {
namespace {

// A typed list is written as a|b|c.
std::string as_written(std::string_view cell) {
  if (!cell.starts_with(list_mark)) return std::string(cell);
  std::string text(cell.substr(1));
  std::ranges::replace(text, list_mark, '|');
  return text;
}

Named<std::string> path_column(const Table& table) {
  if (table.rows() == 0 || table.file_of(table.blocks()[0]).documents.empty()) return {};
  return {{"path", ""}};
}

// Throws unless every file has this column.
void expect_column(const Table& table, const std::string& key, std::string_view why) {
  if (table.columns().empty()) throw InputError("{} is empty", table.name());
  const auto lacking = std::ranges::find_if_not(
      table.blocks(), [&](const Table::Block& block) { return table.has(block, key); });
  if (table.has(key) && lacking == table.blocks().end()) return;
  throw InputError("{} has no column {}, which {}. It has {}",
                   table.has(key) ? table.file_of(*lacking).path.string() : table.name(),
                   excerpt(key), why, list_some(table.columns()));
}

class RawRows : public RawTable {
 public:
  RawRows(Table rows, const Named<std::string>& leading, std::vector<Feature> features,
          std::string label, const RawRequest& request)
      : RawTable(std::move(rows), request, leading),
        signature_(request.signature),
        features_(std::move(features)),
        label_(std::move(label)),
        labels_(request.fitted) {
    for (const Feature* feature : with_crossed(features_)) {
      if (!feature->column.empty()) expect_column(table(), feature->column, "the model needs");
    }
    for (const Feature& feature : features_)
      check_look_alikes(feature, table(), request.scratch.remarks());
    if (!label_.empty()) expect_column(table(), label_, "holds the labels");
  }

  RawChunk read(int64_t index) const override {
    struct Encoded {
      EncodedRows rows;
      std::vector<float> labels{};
      std::deque<EncodedBags> bags{};
    };
    const Table::Block& block = table().blocks()[index];
    const auto own = std::make_shared<Encoded>(encode_rows(features_, table(), block));
    own->labels = label_.empty() ? std::vector(block.rows.size(), no_label)
                                 : labels_.of(table().read(block, label_));
    Samples::Contents contents{own->rows.values, own->rows.ids, own->labels};
    for (const Feature& feature : features_) {
      if (!feature.is_bag()) continue;
      const EncodedBags& bags = own->bags.emplace_back(encode_bags(feature, table(), block));
      contents.bags.push_back({bags.offsets, bags.ids});
    }
    RawChunk chunk;
    add_texts(block, chunk);
    chunk.samples = chunk.rows;
    chunk.fill = [own, samples = Samples(signature_, contents)](Range range, Batch& batch) {
      batch.samples.resize(range.size());
      std::iota(batch.samples.begin(), batch.samples.end(), range.begin);
      samples.fill_inputs(batch, /*consecutive=*/true);
      samples.fill_labels(batch, range.size());
    };
    return chunk;
  }

 private:
  const Signature& signature_;
  std::vector<Feature> features_;
  std::string label_;
  KnownLabels labels_;
};

}  // namespace

std::vector<TableFile> find_input(const RawRequest& request) {
  if (!request.needs_labels()) return find_tables(request.path, "INPUT");
  std::vector<TableFile> files = find_parts(request.path, "INPUT", request.scratch.remarks());
  keep_last_part(files, request.scratch.remarks());
  return files;
}

Table read_id_table(const Words& anchors, const Conventions& conventions,
                    const RawRequest& request) {
  Table table(find_input(request), conventions,
              {.header = Expectation::Header::if_anchored, .anchors = anchors},
              request.scratch.remarks());
  if (table.columns().empty()) throw InputError("{} is empty", table.name());
  return table;
}

RawTable::RawTable(Table table, const RawRequest& request, const Named<std::string>& leading)
    : table_(std::move(table)) {
  for (const auto& [name, key] : leading) {
    column_names.push_back(name);
    keys_.push_back(key);
  }
  for (const std::string& name : request.columns) {
    column_names.push_back(name);
    expect_column(table_, keys_.emplace_back(column_key(name)), "was asked for");
  }
}

void RawTable::add_texts(const Table::Block& block, RawChunk& chunk) const {
  chunk.rows += block.rows.size();
  chunk.columns.resize(keys_.size());
  for (size_t place = 0; place < keys_.size(); ++place) {
    TextColumn& column = chunk.columns[place];
    if (keys_[place].empty()) {
      for (int64_t row = 0; row < block.rows.size(); ++row)
        column.add(table_.file_of(block).documents[block.first_line - 1 + row]);
      continue;
    }
    const Cells cells = table_.read(block, keys_[place]);
    const auto first = static_cast<int32_t>(column.distinct.size());
    for (int32_t code = 0; code < cells.distinct(); ++code)
      column.distinct.push_back(as_written(cells.text(code)));
    for (const int32_t code : cells.codes()) column.codes.push_back(first + code);
  }
}

std::unique_ptr<RawInput> open_raw_rows(Table table, std::vector<Feature> features,
                                        const std::string& label, const RawRequest& request) {
  const Named<std::string> leading = path_column(table);
  return std::make_unique<RawRows>(std::move(table), leading, std::move(features), label, request);
}

}  // namespace disttrain
