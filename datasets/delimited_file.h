#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "datasets/source_file.h"

namespace disttrain {

// Reads lines of numbers and short words. The first line with several fields sets the separator:
// "::", a tab, a semicolon, a comma, a bar, or spaces. Blank lines, a byte-order mark, and quotes
// and spaces around a field mean nothing.
class DelimitedFile {
 public:
  explicit DelimitedFile(const fs::path& path) : file_(path) {}

  // Moves to the next line that has a field; false at the end.
  bool next();

  // Lets the next line set the separator again, after a line that was no part of the table.
  void forget_separator() { separator_ = {}; }

  size_t size() const { return fields_.size(); }
  std::string_view operator[](size_t column) const { return fields_[column]; }

  bool is_integer(size_t column) const;
  int64_t integer(size_t column) const;
  float number(size_t column) const;
  void expect_size(size_t columns) const;

  int64_t line_number() const { return line_number_; }
  [[noreturn]] void fail(std::string_view problem) const;

 private:
  bool next_line(std::string_view& line);
  void split(std::string_view line);
  [[noreturn]] void fail_field(size_t column, std::string_view expected) const;

  SourceFile file_;
  std::string buffer_;
  size_t consumed_ = 0;
  bool at_end_ = false;
  int64_t line_number_ = 0;
  std::string_view separator_;
  std::vector<std::string_view> fields_;
};

}  // namespace disttrain
