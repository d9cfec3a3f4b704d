#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// How people and programs write numbers, dates, names and nothing.
namespace disttrain {

// A cell that may read in two ways: with a decimal point or comma; with the day or month first.
struct Readings {
  std::optional<double> first;
  std::optional<double> second;

  bool any() const { return first || second; }
};

// Thousands separators, a currency sign, a percent sign and an accountant's brackets are
// understood.
Readings read_number(std::string_view text);

// In seconds since 1970, UTC.
Readings read_date(std::string_view text);

// The same, from a count of seconds, milli-, micro- or nanoseconds, from YYYYMMDD, or from a
// spreadsheet's count of days.
double date_from_number(double number);

// What cells that read in only one way have shown of their neighbours' habits.
enum Habit : uint8_t {
  decimal_point = 1,
  decimal_comma = 2,
  day_first = 4,
  month_first = 8,
  typed_number = 16,  // not a habit: the file says that the column holds numbers
};
uint8_t habits_of(std::string_view text);

inline constexpr std::array<std::string_view, 13> missing_words{
    "", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "\\N", "#N/A", "<NA>", "NaT"};

// One of those; or among numbers, also None or a dash.
bool is_missing(std::string_view text, bool among_numbers = false);

// One spelling for an id or category: "7.0" is "7", and "TRUE" is "true". "007" stays as it is.
std::string_view plain_id(std::string_view text);

// A spreadsheet's rounding of a long id, such as 1.23457E+19.
bool is_rounded_id(std::string_view text);

// Case-folded, with an underscore for each run of spaces.
std::string column_key(std::string_view name);

// A key without its marks, so that user_id, user-id and userId are one.
std::string squeezed(std::string key);

// Unicode's NFKC with case folding. The text must be valid UTF-8.
std::string fold_text(std::string_view text);

// Begins each element of a list from a typed file.
inline constexpr char list_mark = '\x1F';

}  // namespace disttrain
