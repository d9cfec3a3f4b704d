#include <algorithm>

#include "core/text.h"
#include "features/labels.h"

namespace disttrain {
namespace {

// NA is North America or Namibia among other such codes, and R's word for none elsewhere.
void doubt_na(const Table& table, const Cells& labels) {
  if (std::ranges::count(table.conventions().missing, "NA") > 0) return;
  int32_t na = 0;
  bool has_codes = false;
  for (int32_t code = 1; code < labels.distinct(); ++code) {
    const std::string_view text = labels.text(code);
    if (text == "NA" && labels.is_missing(code)) na = code;
    has_codes =
        has_codes || (text.size() == 2 && text != "NA" && text != "NO" && text != "OK" &&
                      std::ranges::all_of(text, [](char c) { return c >= 'A' && c <= 'Z'; }));
  }
  if (na > 0 && has_codes)
    labels.fail(na,
                "could be a class or no label: list it in dataset.not_missing or dataset.missing");
}

}  // namespace

std::span<Split> split_rows(const Table& table, const LabelColumns& columns, ArrayWriter& arrays,
                            bool warns) {
  const std::span<Split> splits = arrays.scratch<Split>(table.rows());
  int64_t unlabelled = 0;
  std::string first;
  for (const Table::Block& block : table.blocks()) {
    const TableFile& file = table.file_of(block);
    const std::span<Split> own = block.rows.of(splits);
    if (file.split == Split::test && !table.has(block, columns.label)) {
      if (block.offset == 0)
        arrays.warn(fmt::format("{} has no column {}, so it is not scored", file.path.string(),
                                columns.label));
      std::ranges::fill(own, Split::none);
      continue;
    }
    std::ranges::fill(own, file.split);
    if (file.split == Split::train && !columns.split.empty()) {
      const Cells cells = table.read(block, columns.split);
      std::ranges::copy(cells.map([&](int32_t code) {
        const Split split = split_named(cells.text(code));
        if (split == Split::none && !cells.is_missing(code))
          cells.fail(code, "is not train, validation or test");
        return split;
      }),
                        own.begin());
    }
    const Cells labels = table.read(block, columns.label);
    doubt_na(table, labels);
    const auto missing =
        labels.map([&](int32_t code) { return static_cast<uint8_t>(labels.is_missing(code)); });
    for (int64_t row = 0; row < std::ssize(own); ++row) {
      if (missing[row] == 0 && own[row] != Split::none) continue;
      own[row] = Split::none;
      if (unlabelled++ == 0) first = labels.where_row(row);
    }
  }
  if (unlabelled == table.rows()) throw InputError("{} has no row with a label", table.name());
  if (warns && unlabelled > 0) {
    arrays.warn(fmt::format("left out {} with no label{}. The first is at {}",
                            counted(unlabelled, "row"), columns.split.empty() ? "" : " or no part",
                            first));
  }
  return splits;
}

}  // namespace disttrain
