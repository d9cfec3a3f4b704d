#include "table/spelling.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "core/error.h"
#include "core/text.h"

namespace disttrain {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto found =
      std::ranges::find_if(choices, [&](auto each) { return text.starts_with(each); });
  if (found != choices.end()) text.remove_prefix(found->size());
  return found != choices.end();
}

bool take_suffix(std::string_view& text, std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_if(choices, [&](auto each) { return text.ends_with(each); });
  if (found != choices.end()) text.remove_suffix(found->size());
  return found != choices.end();
}

std::optional<double> read_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

// Digits in groups of three (or, in India, two and then three), and then perhaps a fraction.
std::optional<double> read_grouped(std::string_view text, char decimal, std::string_view group,
                                   std::string_view exponent) {
  std::string plain;
  const auto take_digits = [&] {
    const auto count = static_cast<size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    plain += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  const size_t leading = take_digits();
  size_t last = 3;
  while (take_prefix(text, {group, " ", "'", "\u00A0", "\u202F", "\u2019"})) {
    if (leading == 0 || leading > 3 || plain[0] == '0' || last < 2 || last > 3) return std::nullopt;
    last = take_digits();
  }
  if (last != 3 || text.starts_with('-')) return std::nullopt;
  if (text.starts_with(decimal)) {
    plain += '.';
    text.remove_prefix(1);
  } else if (text.starts_with('.')) {
    return std::nullopt;
  }
  return read_plain(plain.append(text).append(exponent));
}

Readings read_decorated(std::string_view text) {
  const std::initializer_list<std::string_view> currencies{"$", "€", "£", "¥", "₹"};
  bool negative = text.starts_with('(') && text.ends_with(')');
  if (negative) text = text.substr(1, text.size() - 2);
  const bool signed_first = take_prefix(text, {"-", "\u2212"});
  if (!signed_first) take_prefix(text, {"+"});
  const bool percent = take_suffix(text, {"%"});
  if (take_prefix(text, currencies) || take_suffix(text, currencies) || percent) text = trim(text);
  negative = negative || signed_first || take_prefix(text, {"-"}) || take_suffix(text, {"-"});
  if (text.empty() || (!is_digit(text[0]) && text[0] != '.' && text[0] != ',')) return {};

  const std::string_view exponent = percent ? "e-2" : "";
  Readings found{read_grouped(text, '.', ",", exponent), read_grouped(text, ',', ".", exponent)};
  for (std::optional<double>* value : {&found.first, &found.second}) {
    if (*value && negative) **value = -**value;
  }
  return found;
}

}  // namespace

Readings read_number(std::string_view text) {
  if (const std::optional<double> value = read_plain(text)) {
    const size_t point = text.find('.');
    if (point == std::string_view::npos) return {value, value};
    if (point > 4 || text.size() != point + 4) return {value, std::nullopt};  // not like 1.234
  }
  // Most text is turned away here, without the work of a full reading.
  const auto is_letter = [](char c) {
    return (c | 32) >= 'a' && (c | 32) <= 'z' && (c | 32) != 'e';
  };
  return text.size() > 80 || std::ranges::any_of(text, is_letter) ? Readings{}
                                                                  : read_decorated(text);
}

uint8_t habits_of(std::string_view text) {
  const auto is_mark = [](char c) { return c >= ',' && c <= '/'; };
  if (text.size() > 40 || std::ranges::none_of(text, is_mark)) return 0;
  if (const Readings number = read_number(text); number.any()) {
    return !number.second ? decimal_point : !number.first ? decimal_comma : 0;
  }
  const Readings date = read_date(text);
  return !date.any() ? 0 : !date.second ? day_first : !date.first ? month_first : 0;
}

bool is_missing(std::string_view text, bool among_numbers) {
  if (text.size() > 4) return false;
  return std::ranges::find(missing_words, text) != missing_words.end() ||
         (among_numbers && (text == "None" || text == "-" || text == "." || text == "\u2013"));
}

std::string_view plain_id(std::string_view text) {
  if (text == "TRUE" || text == "True") return "true";
  if (text == "FALSE" || text == "False") return "false";
  std::string_view whole = text;
  const bool padded = text.ends_with('0') && take_suffix(whole, {".0", ",0", ".00", ",00"});
  return padded && is_digits(whole.substr(whole.starts_with('-') ? 1 : 0)) ? whole : text;
}

bool is_rounded_id(std::string_view text) {
  const size_t size = text.size();
  return size >= 5 && text[size - 3] == '+' && (text[size - 4] | 32) == 'e' &&
         (size == 5 || text[1] == '.' || text[1] == ',') && read_number(text).any();
}

std::string fold_text(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c > 0; })) return lower_case(text);
  utf8proc_uint8_t* folded = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &folded,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  const std::unique_ptr<void, void (*)(void*)> owner(folded, std::free);
  if (size < 0) throw InputError("{} is not UTF-8 text", excerpt(text));
  return {reinterpret_cast<const char*>(folded), static_cast<size_t>(size)};
}

std::string squeezed(std::string key) {
  std::erase_if(key, [](char c) { return c == '_' || c == '-' || c == '.'; });
  return key;
}

std::string column_key(std::string_view name) {
  const std::string folded = fold_text(name);
  std::string key;
  bool after_space = false;
  for (const char c : trim(folded)) {
    const bool is_space = static_cast<unsigned char>(c) <= ' ';
    if (!is_space || !after_space) key += is_space ? '_' : c;
    after_space = is_space;
  }
  return key;
}

}  // namespace disttrain
