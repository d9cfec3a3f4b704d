#include "table/table.h"

#include <fcntl.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/suggest.h"
#include "core/text.h"
#include "data/cache.h"
#include "table/formats.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

CacheEntry parse_once(const TableFile& file, const Expectation& expectation) {
  const Json key =
      Json::array({file.path.string(), expectation.header, expectation.names, expectation.anchors,
                   expectation.separator, expectation.optional_name, expectation.keeps_empty_rows,
                   expectation.quotes});
  return cached("file", key, paths_of({file}), [&](const fs::path& path, Json& facts) {
    const File out(path, O_WRONLY | O_CREAT | O_EXCL);
    Checksum checksum;
    std::vector<uint8_t> habits;
    std::vector<std::array<int64_t, 3>> blocks;
    const BlockSink sink = [&](const PackedBlock& block) {
      blocks.push_back({block.rows, out.size(), block.first_line});
      out.write(block.bytes);
      checksum.add(std::as_bytes(std::span(block.bytes)));
      habits.resize(block.habits.size());
      std::ranges::transform(habits, block.habits, habits.begin(), std::bit_or());
    };
    const FileHeader header = !file.documents.empty() ? read_documents(file.documents, sink)
                              : is_parquet(file.path)
                                  ? read_parquet(file.path, sink)
                                  : read_delimited(file.path, expectation, sink);
    habits.resize(header.columns.size());
    facts = {{"columns", header.columns},
             {"skipped", header.skipped},
             {"unit", header.unit},
             {"likely_habits", header.likely_habits},
             {"habits", habits},
             {"blocks", blocks},
             {"has_names", header.has_names},
             {"unread", header.unread}};
    return checksum.hex();
  });
}

}  // namespace

void Conventions::declare(Options& options) {
  options.add("columns", columns, "The columns' names, for files with no header.");
  options.add("separator", separator,
              "The character between fields. By default, found from each file.");
  options.add_choice("decimal", decimal,
                     "The decimal mark, for numbers such as 1,234 that leave it open.",
                     {"auto", ".", ","});
  options.add_choice("date_order", date_order, "For dates such as 01/02/2024 that leave it open.",
                     {"auto", "day_first", "month_first"});
  options.add("missing", missing, "More words that stand for a missing value.");
  options.add("not_missing", not_missing, "Words such as `NA` that are values here.");
  options.add("quotes", quotes,
              "With false, a quotation mark is plain text, and encloses nothing.");
}

void Conventions::check() const {
  if ((separator.size() > 1 && separator != "::") ||
      separator.find_first_of("\"\r\n") != std::string::npos) {
    throw OptionError("separator", "expected one character, such as \";\" or \"\\t\"");
  }
}

Table::Table(const std::vector<TableFile>& files, Conventions conventions, Expectation expectation,
             std::vector<Remark>& remarks)
    : conventions_(std::move(conventions)) {
  if (!conventions_.columns.empty()) expectation.names = conventions_.columns;
  if (!conventions_.separator.empty()) expectation.separator = conventions_.separator;
  expectation.quotes = conventions_.quotes;
  std::erase(expectation.anchors, "");
  for (std::string& anchor : expectation.anchors) anchor = column_key(anchor);
  std::vector<Remark> own;
  for (const TableFile& file : files) {
    // A held-out file may lack the label, and then only the other names show its header.
    Expectation known = expectation;
    if (file.split != files[0].split && known.names.empty())
      known.anchors.insert(known.anchors.end(), columns_.begin(), columns_.end());
    add_file(file, known, own);
  }
  constexpr size_t most_remarks = 5;
  if (own.size() > most_remarks) {
    own[most_remarks - 1].text +=
        fmt::format("; and the like in {} more files", own.size() - most_remarks);
    own.resize(most_remarks);
  }
  remarks.insert(remarks.end(), own.begin(), own.end());
}

void Table::add_file(const TableFile& file, const Expectation& expectation,
                     std::vector<Remark>& remarks) {
  const CacheEntry entry = parse_once(file, expectation);
  const Json facts = Json::parse(entry.facts);
  const Words names = facts.at("columns");
  Parsed& parsed = files_.emplace_back(Parsed{.source = file,
                                              .cached = entry.file,
                                              .unit = facts.at("unit"),
                                              .width = std::ssize(names),
                                              .likely_habits = facts.at("likely_habits"),
                                              .has_names = facts.at("has_names")});
  const auto add_column = [&](const std::string& key, const Place& place) {
    parsed.habits |= place.habits;
    habits_[key] |= place.habits;
    if (file.split == files_[0].source.split && known_.add(key) == std::ssize(columns_))
      columns_.push_back(key);
    return parsed.places.emplace(key, place).second;
  };
  for (int64_t index = 0; index < parsed.width; ++index) {
    const std::string key =
        names[index].empty() ? fmt::format("column_{}", index + 1) : column_key(names[index]);
    if (add_column(key, {index, names[index], "", facts["habits"][index]})) continue;
    throw InputError("{}: columns {} and {} are both named {}", file.path.string(),
                     parsed.places.at(key).index + 1, index + 1, excerpt(names[index]));
  }
  for (const auto& [name, value] : file.partition)
    add_column(column_key(name), {-1, name, value, habits_of(value)});

  for (const Json& block : facts.at("blocks")) {
    blocks_.push_back(
        {files_.size() - 1, {rows(), rows() + block[0].get<int64_t>()}, block[1], block[2]});
  }
  if (const Words skipped = facts.at("skipped"); !skipped.empty()) {
    remarks.push_back({false, fmt::format("{}: skipped above the table: {}", file.path.string(),
                                          list_some(skipped, 3))});
  }
  if (const Words unread = facts.at("unread"); !unread.empty()) {
    remarks.push_back(
        {true, fmt::format("{}: taken as empty, being neither numbers, text nor lists of them: {}",
                           file.path.string(), list_some(unread))});
  }
}

bool Table::has(const Block& block, const std::string& key) const {
  return files_[block.file].places.contains(key);
}

bool Table::has_decimal_commas() const {
  return std::ranges::any_of(files_,
                             [](const Parsed& file) { return (file.habits & decimal_comma) != 0; });
}

std::string Table::find(const std::string& key, const std::string& given, const Words& usual,
                        bool needed) const {
  if (!given.empty() && has(column_key(given))) return column_key(given);
  Words wanted;
  for (const std::string& name : given.empty() ? usual : Words{given})
    wanted.push_back(squeezed(column_key(name)));
  Words found;
  for (const std::string& column : columns_) {
    if (std::ranges::count(wanted, squeezed(column)) > 0) found.push_back(column);
  }
  if (found.size() == 1) return found[0];
  if (found.size() > 1) {
    throw OptionError(key, "in {} this could be {}: name one", name(), list_some(found));
  }
  if (given.empty() && !needed) return "";
  if (columns_.empty()) throw InputError("{} is empty", name());
  const std::string advice =
      columns_.size() > 50 ? " It has " + list_some(columns_) : suggest(given, columns_);
  if (given.empty()) throw OptionError(key, "name this column of {}.{}", name(), advice);
  throw OptionError(key, "{} has no column {}.{}", name(), excerpt(given), advice);
}

Cells Table::read(const Block& block, const std::string& key) const { return {*this, block, key}; }

}  // namespace disttrain
