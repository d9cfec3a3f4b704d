#include "serve/csv.h"

#include <array>
#include <charconv>

namespace disttrain {
namespace {

bool is_plain_number(std::string_view text) {
  double value = 0;
  return text.size() > 1 && text[1] <= '9' &&
         std::from_chars(text.data(), text.data() + text.size(), value).ptr ==
             text.data() + text.size();
}

}  // namespace

std::string csv_field(std::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0 && !is_plain_number(text);
  // Spreadsheets in some countries split at semicolons or tabs, where a formula could then begin.
  if (!is_formula && text.find_first_of("\",;\t\r\n") == std::string_view::npos)
    return std::string(text);
  std::string field = is_formula ? "\"'" : "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

void append_number(std::string& line, float number) {
  std::array<char, 32> digits{};
  line.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace disttrain
