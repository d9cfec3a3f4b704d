#pragma once

#include "features/options.h"
#include "features/training_rows.h"
#include "graph/signature.h"

namespace disttrain {

// As Table::find. A column named y is the label only if none has a plainer name.
std::string find_label(const Table& table, const std::string& given, bool needed = true);

// The keys of the columns that LabelOptions name; empty for those that it does not.
struct LabelColumns {
  std::string label;
  std::string weight;
  std::string split;

  LabelColumns(const Table& table, const LabelOptions& options);
  Words all() const { return {label, weight, split}; }
};

// Each row's part, by its file or its split column. Rows without a label are in none, and with
// `warns` the user is told.
std::span<Split> split_rows(const Table& table, const LabelColumns& columns, ArrayWriter& arrays,
                            bool warns = true);

// Fits and writes the labels and weights. Returns a signature that lacks only its inputs.
Signature write_labels(const TrainingRows& rows, const LabelColumns& columns,
                       const LabelOptions& options, ArrayWriter& arrays, const Arrays* earlier);

// Reads new labels as a trained model knows them.
class KnownLabels {
 public:
  explicit KnownLabels(const Arrays& fitted);
  std::vector<float> of(const Cells& cells) const;

 private:
  std::span<const float> scaling_;
  StringIndex classes_;
};

}  // namespace disttrain
