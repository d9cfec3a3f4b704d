#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Numbers and names, spelled for people.
namespace disttrain {

std::string with_commas(int64_t number);                     // 1,234,567
std::string counted(int64_t number, std::string_view noun);  // 1 worker; 2 workers
std::string human_bytes(double bytes);                       // 1.5 MB
std::string human_duration(double seconds);                  // 120 µs; 4.2 s; 3m 05s
std::string lower_case(std::string_view text);

// Without spaces, no-break spaces, tabs and line breaks at either end.
inline std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break = "\u00A0";
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && (is_space(text.front()) || text.starts_with(no_break))) {
    text.remove_prefix(is_space(text.front()) ? 1 : no_break.size());
  }
  while (!text.empty() && (is_space(text.back()) || text.ends_with(no_break))) {
    text.remove_suffix(is_space(text.back()) ? 1 : no_break.size());
  }
  return text;
}

// An order in which whole numbers, and names that end in them, ascend.
inline bool is_shorter_or_before(std::string_view a, std::string_view b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

// Whether a shell-style pattern, or the very same text, matches.
bool matches(const std::string& pattern, const std::string& text);

// "a, b, c and 7 more".
std::string list_some(const std::vector<std::string>& words, size_t most = 12);

// Text from an input file, quoted, escaped and cut short so that it is safe in a message.
std::string excerpt(std::string_view text);

// One word of a shell command that the user may paste.
std::string shell_word(std::string_view text);

}  // namespace disttrain
