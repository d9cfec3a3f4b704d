#pragma once

#include <memory>

#include "data/raw_input.h"
#include "features/feature.h"

namespace disttrain {

// The files of the command line's input. To be scored, a folder of parts gives only its last.
std::vector<TableFile> find_input(const RawRequest& request);

// An input that lists ids. Its first line is a header only if it has one of these names.
Table read_id_table(const Words& anchors, const Conventions& conventions,
                    const RawRequest& request);

// An input whose chunks are a table's blocks.
class RawTable : public RawInput {
 public:
  // `leading` are the names and keys of the columns that identify a row.
  RawTable(Table table, const RawRequest& request, const Named<std::string>& leading = {});

  int64_t chunks() const override { return std::ssize(table_.blocks()); }

 protected:
  const Table& table() const { return table_; }
  // Adds the block's rows and texts to the chunk's.
  void add_texts(const Table::Block& block, RawChunk& chunk) const;

 private:
  Table table_;
  Words keys_;  // empty for a document's path
};

// Rows with these features, and if `label` is not empty with that column of labels.
std::unique_ptr<RawInput> open_raw_rows(Table table, std::vector<Feature> features,
                                        const std::string& label, const RawRequest& request);

}  // namespace disttrain
