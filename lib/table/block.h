#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/string_index.h"

// A table is parsed into blocks of rows. In a block, each column is its distinct texts and one code
// a row. No type is decided yet, and all later work is done once for each distinct text.
//
//   block    uint32 ends[columns + 1], from the block's start; each column; uint32 lines[rows]
//   column   uint32 count; uint32 ends[count]; uint16 codes[rows]; the texts; padding to 4 bytes
namespace disttrain {

inline constexpr int64_t most_block_rows = 65'000;
inline constexpr int64_t most_columns = 100'000;
inline constexpr int64_t longest_line = 16'000'000;

struct PackedBlock {
  std::string bytes;
  int64_t rows;
  int64_t first_line;           // that `lines` count from
  std::vector<uint8_t> habits;  // by column
};

// Receives a file's blocks, in order.
using BlockSink = std::function<void(const PackedBlock&)>;

// What a file says of itself.
struct FileHeader {
  std::vector<std::string> columns{};
  std::vector<std::string> skipped{};  // descriptions of the lines above the table
  const char* unit = "line";           // of the numbers that messages give
  uint8_t likely_habits = 0;           // unless its cells show others
  bool has_names = true;               // false if the columns are known only by their places
  std::vector<std::string> unread{};   // descriptions of columns whose type no table can hold
};

// The empty text has the code 0.
class BlockBuilder {
 public:
  class Column {
   public:
    Column() { texts_.add(""); }
    void add(std::string_view text) { codes_.push_back(static_cast<uint16_t>(texts_.add(text))); }

   private:
    friend class BlockBuilder;
    StringIndex texts_;
    std::vector<uint16_t> codes_;
  };

  explicit BlockBuilder(int64_t columns) : columns_(columns) {}

  Column& operator[](int64_t column) { return columns_[column]; }
  // Notes where the next row begins in its file. Its cells may come before or after.
  void add_line(int64_t line) { lines_.push_back(line); }
  int64_t rows() const { return std::ssize(lines_); }

  // Removes rows that repeat `header`, and wholly empty ones unless keeps(their line).
  void drop_filler(const std::vector<std::string>& header,
                   const std::function<bool(int64_t)>& keeps);

  // Leaves the builder empty.
  PackedBlock pack();

 private:
  std::vector<Column> columns_;
  std::vector<int64_t> lines_;
};

}  // namespace disttrain
