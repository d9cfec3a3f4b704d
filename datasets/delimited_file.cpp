#include "datasets/delimited_file.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "core/text.h"

namespace disttrain {
namespace {

constexpr size_t block_size = 1 << 20;
constexpr size_t longest_line = 16'000'000;

std::string_view trim(std::string_view text) {
  const auto is_padding = [](char c) { return c == ' ' || c == '"' || c == '\t'; };
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

size_t find_unquoted(std::string_view line, std::string_view separator) {
  bool quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') quoted = !quoted;
    if (!quoted && line[at] == separator[0] && line.substr(at).starts_with(separator)) return at;
  }
  return std::string_view::npos;
}

template <class T>
std::optional<T> parse(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const char* end = std::to_address(text.end());
  const auto result = std::from_chars(std::to_address(text.begin()), end, value);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

// pandas writes "7.0" for the integers of a column that once had a gap.
std::optional<int64_t> parse_integer(std::string_view text) {
  if (text.ends_with(".0")) text.remove_suffix(2);
  return parse<int64_t>(text);
}

}  // namespace

bool DelimitedFile::next_line(std::string_view& line) {
  while (true) {
    const std::string_view rest = std::string_view(buffer_).substr(consumed_);
    const size_t length =
        std::ranges::find_if(rest, [](char c) { return c == '\n' || c == '\r'; }) - rest.begin();
    if (length + 1 < rest.size() || at_end_) {  // the byte after a CR must be in view
      line = rest.substr(0, length);
      consumed_ += std::min(rest.size(), length + (rest.substr(length, 2) == "\r\n" ? 2 : 1));
      ++line_number_;
      return !rest.empty();
    }
    if (length > longest_line) fail("the next line is longer than the limit of 16 MB");
    buffer_.erase(0, std::exchange(consumed_, 0));
    const size_t kept = buffer_.size();
    buffer_.resize(kept + block_size);
    buffer_.resize(kept + file_.read(std::as_writable_bytes(std::span(buffer_).subspan(kept))));
    at_end_ = buffer_.size() < kept + block_size;
    if (buffer_.find('\0', kept) != std::string::npos) {
      throw InputError("{} is not UTF-8 text. If it is UTF-16, save it as UTF-8",
                       file_.path().string());
    }
  }
}

void DelimitedFile::split(std::string_view line) {
  if (separator_.empty()) {
    for (const std::string_view candidate : {"::", "\t", ";", ",", "|", " "}) {
      if (separator_.empty() && find_unquoted(line.substr(0, line.find_last_not_of(" \t") + 1),
                                              candidate) != std::string_view::npos) {
        separator_ = candidate;
      }
    }
  }
  fields_.clear();
  while (true) {
    const size_t end =
        separator_.empty() ? std::string_view::npos : find_unquoted(line, separator_);
    const std::string_view field = trim(line.substr(0, end));
    if (!field.empty() || separator_ != " ") fields_.push_back(field);
    if (end == std::string_view::npos) break;
    line.remove_prefix(end + separator_.size());
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

bool DelimitedFile::next() {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  for (std::string_view line; next_line(line);) {
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    split(line);
    if (!fields_.empty()) return true;
  }
  return false;
}

bool DelimitedFile::is_integer(size_t column) const {
  return parse_integer(fields_[column]).has_value();
}

int64_t DelimitedFile::integer(size_t column) const {
  const std::optional<int64_t> value = parse_integer(fields_[column]);
  if (!value) fail_field(column, "a whole number of up to 18 digits");
  return *value;
}

float DelimitedFile::number(size_t column) const {
  const auto value = static_cast<float>(parse<double>(fields_[column]).value_or(NAN));
  if (!std::isfinite(value)) fail_field(column, "a number, with a decimal point");
  return value;
}

void DelimitedFile::expect_size(size_t columns) const {
  if (size() != columns) fail(fmt::format("expected {} fields, but found {}", columns, size()));
}

void DelimitedFile::fail(std::string_view problem) const {
  throw InputError("{}: line {}: {}", file_.path().string(), line_number_, problem);
}

void DelimitedFile::fail_field(size_t column, std::string_view expected) const {
  fail(fmt::format("column {}: expected {}, but found {}", column + 1, expected,
                   excerpt(fields_[column])));
}

}  // namespace disttrain
