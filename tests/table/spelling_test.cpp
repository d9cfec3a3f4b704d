#include "table/spelling.h"

#include <doctest/doctest.h>

namespace disttrain::testing {
namespace {

TEST_CASE("spelling: numbers") {
  for (const auto& [text, value] : {std::pair{"1e3", 1000.0},
                                    {"+7", 7},
                                    {"-.5", -0.5},
                                    {"3,5", 3.5},
                                    {"0,125", 0.125},
                                    {"1,234.5", 1234.5},
                                    {"1.234,5", 1234.5},
                                    {"1.234.567", 1234567},
                                    {"1 234", 1234},
                                    {"1'234.5", 1234.5},
                                    {"12,34,567", 1234567},
                                    {"($1,200.50)", -1200.5},
                                    {"-€3", -3},
                                    {"12.5 %", 0.125},
                                    {"\u22124", -4},
                                    {"1,5E-3", 0.0015}}) {
    CAPTURE(text);
    const Readings found = read_number(text);
    CHECK(found.first.value_or(value) == value);
    CHECK(found.second.value_or(value) == value);
    CHECK(found.any());
  }
  CHECK(read_number("1,234").first == 1234);
  CHECK(read_number("1,234").second == 1.234);
  for (const char* text : {"", "-", "e", "inf", "0x10", "1e999", "12 34", "1,2,3", "1.2.3",
                           "2024-01-05", "--1", "5 kg", "."}) {
    CHECK_MESSAGE(!read_number(text).any(), text);
  }
}

TEST_CASE("spelling: dates") {
  constexpr double day = 1'709'164'800;  // 29 February 2024
  for (const auto& [text, seconds] : {std::pair{"2024-02-29", 0.0},
                                      {"2024/2/29", 0},
                                      {"29.02.2024", 0},
                                      {"2/29/24", 0},
                                      {"29-Feb-24", 0},
                                      {"Thursday, February 29th, 2024", 0},
                                      {"2024-02-29T01:02:03.5Z", 3723.5},
                                      {"2/29/2024 1:30 PM", 48'600},
                                      {"2024-02-29 00:00:00-05:30", 19'800},
                                      {"Thu, 29 Feb 2024 12:00:00 GMT", 43'200}}) {
    CAPTURE(text);
    const Readings found = read_date(text);
    CHECK(found.first.value_or(found.second.value_or(0)) == day + seconds);
  }
  for (const char* text :
       {"2023-02-29", "13/13/2024", "1.2.3.4", "May the 4th", "2024-02-29 25:00", "555-123-4567"}) {
    CHECK_MESSAGE(!read_date(text).any(), text);
  }
  for (const double number : {20'240'229.0, 45'351.0, day, day * 1e3, day * 1e9})
    CHECK(date_from_number(number) == day);
}

TEST_CASE("spelling: ids and names") {
  CHECK(plain_id("7.0") == "7");
  CHECK(plain_id("007") == "007");
  CHECK(plain_id("1,000") == "1,000");
  CHECK(plain_id("v1.0") == "v1.0");
  CHECK(column_key(" GRÖSSE \n in cm") == "grösse_in_cm");
}

}  // namespace
}  // namespace disttrain::testing
