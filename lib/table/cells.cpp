#include <fcntl.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "table/spelling.h"
#include "table/table.h"

namespace disttrain {
namespace {

uint32_t read_word(const File& file, int64_t offset) {
  uint32_t word = 0;
  file.read_at(offset, std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

}  // namespace

Cells::Cells(const Table& table, const Table::Block& block, const std::string& key)
    : table_(&table), block_(&block) {
  const Table::Parsed& parsed = table.files_[block.file];
  if (!table.has(block, key)) {
    throw InputError("{} has no column {}, which other files have", parsed.source.path.string(),
                     excerpt(key));
  }
  place_ = &parsed.places.at(key);
  column_habits_ = table.habits_.at(key);
  const auto rows = static_cast<size_t>(block.rows.size());

  if (place_->index < 0) {
    storage_.assign(2 + rows / 2 + 1, 0x10001);
    storage_[0] = 0;
    storage_[1] = place_->value.size();
    ends_ = std::span(storage_).first(2);
  } else {
    const File file(parsed.cached, O_RDONLY);
    std::array<uint32_t, 2> extent{};
    file.read_at(block.offset + 4 * place_->index, std::as_writable_bytes(std::span(extent)));
    storage_.resize((extent[1] - extent[0]) / sizeof(uint32_t));
    file.read_at(block.offset + extent[0], std::as_writable_bytes(std::span(storage_)));
    ends_ = std::span(storage_).subspan(1, storage_[0]);
  }
  codes_ = {reinterpret_cast<const uint16_t*>(std::to_address(ends_.end())), rows};
  texts_ = place_->index < 0 ? place_->value.data()
                             : reinterpret_cast<const char*>(std::to_address(codes_.end()));
}

bool Cells::is_missing(int32_t code, bool among_numbers) const {
  const auto lists = [&](const Words& words) {
    return std::ranges::find(words, text(code)) != words.end();
  };
  return disttrain::is_missing(text(code), among_numbers)
             ? code == 0 || !lists(table_->conventions_.not_missing)
             : lists(table_->conventions_.missing);
}

std::string_view Cells::id(int32_t code) const {
  if (is_missing(code)) return {};
  if (is_rounded_id(text(code))) {
    fail(code, "is an id that a spreadsheet or a float has rounded: export the column as text");
  }
  return plain_id(text(code));
}

double Cells::number(int32_t code) const {
  if (is_missing(code, /*among_numbers=*/true)) return NAN;
  const Readings readings = read_number(text(code));
  if (readings.any()) return choose(code, readings, /*is_date=*/false);
  const std::string_view word = plain_id(text(code));
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  fail(code, "is not a number. If it means none, list it in dataset.missing");
}

double Cells::date(int32_t code) const {
  const double value = date_or_number(code);
  return read_number(text(code)).any() ? date_from_number(value) : value;
}

double Cells::date_or_number(int32_t code) const {
  if (is_missing(code, /*among_numbers=*/true) || read_number(text(code)).any())
    return number(code);
  const Readings readings = read_date(text(code));
  if (!readings.any()) fail(code, "is neither a date nor a number");
  return choose(code, readings, /*is_date=*/true);
}

// The nearest cells that read in only one way decide: the column's, the file's, other files'.
double Cells::choose(int32_t code, const Readings& readings, bool is_date) const {
  if (!readings.first || !readings.second || readings.first == readings.second) {
    return readings.first ? *readings.first : readings.second.value_or(NAN);
  }
  if (!is_date && (place_->habits & typed_number) != 0) return *readings.first;
  const Conventions::Way way =
      is_date ? table_->conventions_.date_order : table_->conventions_.decimal;
  if (way != Conventions::Way::automatic)
    return way == Conventions::Way::first ? *readings.first : *readings.second;

  const Table::Parsed& parsed = table_->files_[block_->file];
  const uint8_t first = is_date ? day_first : decimal_point;
  const uint8_t second = is_date ? month_first : decimal_comma;
  // Only a semicolon or the training data suggests that 1.234 is over a thousand. 1,234 could be
  // either.
  const bool is_open =
      text(code).find(',') != std::string_view::npos || table_->conventions_.expects_comma;
  for (const int habits : {int{place_->habits}, int{parsed.habits}, int{column_habits_},
                           is_open ? 0 : int{parsed.likely_habits}}) {
    if ((habits & (first | second)) == first) return *readings.first;
    if ((habits & (first | second)) == second) return *readings.second;
    if (is_date && (habits & first) != 0) break;
  }
  fail(
      code,
      is_date
          ? R"(could have the day or the month first: set dataset.date_order to "day_first" or "month_first")"
          : fmt::format(R"(could be {} or {}: set dataset.decimal to "." or ",")", *readings.first,
                        *readings.second));
}

std::string Cells::where_row(int64_t row) const {
  const Table::Parsed& parsed = table_->files_[block_->file];
  const std::string value = excerpt(text(codes_[row]));
  const std::string path = parsed.source.path.string();
  if (place_->index < 0) return fmt::format("{}: its folder's {}: {}", path, place_->name, value);
  const File file(parsed.cached, O_RDONLY);
  const int64_t lines = block_->offset + read_word(file, block_->offset + 4 * parsed.width);
  return fmt::format("{}: {} {}: column {}{}: {}", path, parsed.unit,
                     block_->first_line + read_word(file, lines + 4 * row), place_->index + 1,
                     place_->name.empty() ? "" : fmt::format(" ({})", column_key(place_->name)),
                     value);
}

std::string Cells::where(int32_t code) const {
  return where_row(std::ranges::find(codes_, code) - codes_.begin());
}

void Cells::fail(int32_t code, std::string_view problem) const {
  throw InputError("{} {}", where(code), problem);
}

}  // namespace disttrain
