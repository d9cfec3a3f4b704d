#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "core/text.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

constexpr double seconds_per_day = 86'400;

std::optional<double> start_of_day(int year, int month, int day) {
  const std::chrono::year_month_day date{std::chrono::year(year), std::chrono::month(month),
                                         std::chrono::day(day)};
  if (month > 12 || day > 31 || !date.ok()) return std::nullopt;
  return seconds_per_day *
         static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

// Three fields of a date in any order, and then perhaps a time of day and a zone.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : rest_(text) {}

  Readings read() {
    if (name_among({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) >
        0) {
      skip(", .");
    }
    std::array<Field, 3> fields{};
    for (Field& field : fields) {
      if (&field != fields.data() && !skip("-/., ")) return {};
      field = date_field();
      if (field.value < 0) return {};
    }
    const std::optional<double> time = time_of_day();
    if (!time || !rest_.empty()) return {};
    Readings found = order(fields[0], fields[1], fields[2]);
    if (found.first) *found.first += *time;
    if (found.second) *found.second += *time;
    return found;
  }

 private:
  struct Field {
    int value = -1;
    int digits = 0;  // 0 for a month's name
  };

  // As in POSIX, two digits are a year from 1969 to 2068.
  static Readings order(Field a, Field b, Field c) {
    const auto day = [](Field year, Field month, Field date) -> std::optional<double> {
      if ((year.digits != 2 && year.digits != 4) || month.digits > 2) return std::nullopt;
      if (date.digits < 1 || date.digits > 2) return std::nullopt;
      const int century = year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900;
      return start_of_day(century + year.value, month.value, date.value);
    };
    if (a.digits == 4) return {day(a, b, c), day(a, b, c)};
    if (a.digits == 0) return {day(c, a, b), day(c, a, b)};
    if (b.digits == 0) return {day(c, b, a), day(c, b, a)};
    return {day(c, b, a), day(c, a, b)};
  }

  bool skip(std::string_view marks) {
    const size_t count = std::min(rest_.find_first_not_of(marks), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

  Field number(int most_digits) {
    Field field{0, 0};
    for (; field.digits < most_digits && !rest_.empty() &&
           std::isdigit(static_cast<unsigned char>(rest_[0])) != 0;
         ++field.digits) {
      field.value = 10 * field.value + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    return field.digits > 0 ? field : Field{};
  }

  // The place, from 1, of the name that comes next, whole or cut to three letters or more; else 0.
  int name_among(std::initializer_list<std::string_view> names) {
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
    const auto length =
        static_cast<size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    if (length == 0) return 0;
    const std::string word = lower_case(rest_.substr(0, length));
    const auto found = std::ranges::find_if(
        names, [&](auto name) { return name == word || (length >= 3 && name.starts_with(word)); });
    if (found == names.end()) return 0;
    rest_.remove_prefix(length);
    return static_cast<int>(found - names.begin()) + 1;
  }

  Field date_field() {
    const int month = name_among({"january", "february", "march", "april", "may", "june", "july",
                                  "august", "september", "october", "november", "december"});
    if (month > 0) return {month, 0};
    const Field field = number(4);
    name_among({"st", "nd", "rd", "th"});
    return field;
  }

  std::optional<double> time_of_day() {
    if (!skip("T ,")) return 0;
    int hour = number(2).value;
    const int minute = skip(":") ? number(2).value : -1;
    double second = skip(":") ? number(2).value : 0;
    if (skip(".,")) {
      const Field fraction = number(9);
      second += fraction.value / std::pow(10, fraction.digits);
    }
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second >= 61) return {};
    skip(" ");
    if (const int half = name_among({"am", "pm"}); half > 0) hour = hour % 12 + 12 * (half - 1);
    return 3600.0 * hour + 60.0 * minute + second - zone_offset();
  }

  double zone_offset() {
    skip(" ");
    name_among({"z", "utc", "gmt"});
    const double sign = rest_.starts_with('-') ? -1 : 1;
    if (!skip("+-")) return 0;
    const int hours = number(2).value;
    skip(":");
    return sign * (3600.0 * hours + 60.0 * std::max(0, number(2).value));
  }

  std::string_view rest_;
};

}  // namespace

Readings read_date(std::string_view text) {
  return text.size() < 6 || text.size() > 60 ? Readings{} : DateScanner(text).read();
}

double date_from_number(double number) {
  if (number > 1800'00'00 && number < 2200'00'00 && number == std::floor(number)) {
    const auto digits = static_cast<int>(number);
    if (const auto day = start_of_day(digits / 10'000, digits / 100 % 100, digits % 100))
      return *day;
  }
  constexpr double spreadsheet_epoch = 25'569;  // its count of days at the start of 1970
  if (number > 1 && number < 100'000) return (number - spreadsheet_epoch) * seconds_per_day;
  while (std::abs(number) > 1e11) number /= 1000;  // in seconds, that would be after the year 5000
  return number;
}

}  // namespace disttrain
