#pragma once

#include <string>
#include <vector>

#include "core/file.h"
#include "table/block.h"

namespace disttrain {

// What is known of a delimited file before it is read.
struct Expectation {
  enum class Header { required, optional, none, if_anchored };

  Header header = Header::required;
  std::vector<std::string> names{};    // of the columns, where there is no header
  std::vector<std::string> anchors{};  // keys of columns by which a header is known
  std::string separator{};             // found from the file unless given
  std::string optional_name{};         // one of `names` that the file may lack
  bool keeps_empty_rows = false;       // those of separators or quotes alone; blank lines always go
  bool quotes = true;                  // false if a quotation mark is a character like any other
};

// Where the table is in a delimited file.
struct Layout {
  FileHeader header{};
  std::vector<std::string> header_cells{};  // as written; none if there is no header
  char separator = ',';
  int stride = 1;      // 2 for "::", which is read as ":" around an empty field
  int64_t fields = 0;  // that the parser sees in a line
  int64_t first_byte = 0;
  int64_t first_line = 1;
  bool keeps_empty_rows = false;
  bool quotes = true;
};

// `start` is the beginning of the file, in whole lines.
Layout find_layout(std::string_view start, const fs::path& path, const Expectation& expectation);

// Spaces and quotes around a field mean nothing.
std::string_view clean_field(std::string_view field, bool quoted);

// LF, CRLF and a lone CR each count once.
int64_t count_lines(std::string_view text);
// Those that end before `part`, which lies within `text`.
int64_t count_lines_before(std::string_view part, std::string_view text);

}  // namespace disttrain
