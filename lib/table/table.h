#pragma once

#include <map>

#include "config/options.h"
#include "core/range.h"
#include "data/arrays.h"
#include "table/files.h"
#include "table/layout.h"
#include "table/spelling.h"

namespace disttrain {

// The user's word on what a file leaves open.
struct Conventions {
  enum class Way { automatic, first, second };

  Words columns;
  std::string separator;
  Way decimal = Way::automatic;
  Way date_order = Way::automatic;
  Words missing;
  Words not_missing;
  bool quotes = true;
  bool expects_comma = false;  // as a decimal mark, since the training data had it

  void declare(Options& options);
  void check() const;
};

class Cells;

// The rows of some files, one after another. Each file is parsed once, into the cache, and its
// columns are found by name. Needs a CacheLease while it is in use.
class Table {
 public:
  struct Block {
    size_t file;
    Range rows;  // within the whole table
    int64_t offset;
    int64_t first_line;
  };

  // Of `expectation`, the names and the separator give way to the user's.
  Table(const std::vector<TableFile>& files, Conventions conventions, Expectation expectation,
        std::vector<Remark>& remarks);

  int64_t rows() const { return blocks_.empty() ? 0 : blocks_.back().rows.end; }
  const std::vector<Block>& blocks() const { return blocks_; }
  const TableFile& file_of(const Block& block) const { return files_[block.file].source; }
  // For messages: the first file.
  std::string name() const { return files_[0].source.path.string(); }

  // The keys (see column_key) of the training files' columns, in order of appearance.
  const Words& columns() const { return columns_; }
  bool has(const std::string& key) const { return known_.find(key) >= 0; }
  bool has(const Block& block, const std::string& key) const;
  // If no header or option names them, they are column_1, column_2 and so on.
  bool has_names() const { return files_[0].has_names; }
  const Conventions& conventions() const { return conventions_; }
  bool has_decimal_commas() const;

  // The key of the column that the option `key` names; or if `given` is empty, of the one column
  // with one of the usual names. Empty if there is none and none is `needed`.
  std::string find(const std::string& key, const std::string& given, const Words& usual = {},
                   bool needed = true) const;

  // Safe to call from many threads.
  Cells read(const Block& block, const std::string& key) const;

 private:
  friend class Cells;

  struct Place {
    int64_t index;  // in the file; -1 for a partition's value
    std::string name;
    std::string value{};
    uint8_t habits = 0;
  };
  struct Parsed {
    TableFile source;
    fs::path cached{};
    std::string unit{};
    int64_t width = 0;
    std::map<std::string, Place> places{};
    uint8_t habits = 0;
    uint8_t likely_habits = 0;
    bool has_names = true;
  };

  void add_file(const TableFile& file, const Expectation& expectation,
                std::vector<Remark>& remarks);

  Conventions conventions_;
  std::vector<Parsed> files_;
  std::vector<Block> blocks_;
  Words columns_;
  StringIndex known_;
  std::map<std::string, uint8_t> habits_;  // of each column, over all files
};

// One column of one block.
class Cells {
 public:
  Cells(const Table& table, const Table::Block& block, const std::string& key);

  int32_t distinct() const { return static_cast<int32_t>(ends_.size()); }
  std::span<const uint16_t> codes() const { return codes_; }
  std::string_view text(int32_t code) const {
    const uint32_t begin = code == 0 ? 0 : ends_[code - 1];
    return {texts_ + begin, ends_[code] - begin};
  }

  bool is_missing(int32_t code, bool among_numbers = false) const;
  // These are empty or NaN for a missing value, and fail on what is not of their kind.
  std::string_view id(int32_t code) const;
  double number(int32_t code) const;
  double date(int32_t code) const;  // in seconds
  double date_or_number(int32_t code) const;

  // How many rows have each code, of those for which counts(row in the table) holds.
  template <class Counts>
  std::vector<int32_t> tally(const Counts& counts) const {
    std::vector<int32_t> found(distinct());
    int64_t row = block_->rows.begin;
    for (const uint16_t code : codes_) found[code] += counts(row++) ? 1 : 0;
    return found;
  }

  // Each row's value_of(code), which is called once for each code that a row has.
  template <class ValueOf>
  auto map(const ValueOf& value_of) const {
    std::vector<decltype(value_of(0))> by_code(distinct());
    std::vector<uint8_t> used(distinct());
    for (const uint16_t code : codes_) used[code] = 1;
    for (int32_t code = 0; code < distinct(); ++code) {
      if (used[code] != 0) by_code[code] = value_of(code);
    }
    decltype(by_code) by_row(codes_.size());
    for (size_t row = 0; row < codes_.size(); ++row) by_row[row] = by_code[codes_[row]];
    return by_row;
  }

  // "file: line 3: column 2 (name): "text"", for the first row with this code, or for a row.
  std::string where(int32_t code) const;
  std::string where_row(int64_t row) const;
  [[noreturn]] void fail(int32_t code, std::string_view problem) const;

 private:
  double choose(int32_t code, const Readings& readings, bool is_date) const;

  const Table* table_;
  const Table::Block* block_;
  const Table::Place* place_;
  uint8_t column_habits_;
  std::vector<uint32_t> storage_;
  std::span<const uint32_t> ends_;
  std::span<const uint16_t> codes_;
  const char* texts_;
};

}  // namespace disttrain
