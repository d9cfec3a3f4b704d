#include "table/files.h"

#include <arrow/util/uri.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "config/options.h"
#include "core/text.h"
#include "table/folders.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

bool looks_like_table(const fs::path& path) {
  constexpr std::array suffixes{".csv", ".tsv",  ".tab",     ".psv", ".txt",
                                ".dat", ".data", ".parquet", ".pq",  ""};
  return std::ranges::count(suffixes, lower_case(uncompressed_name(path).extension().string())) > 0;
}

bool is_packed_table(const fs::path& path) {
  constexpr std::array suffixes{".xz", ".zip", ".7z", ".snappy"};
  return std::ranges::count(suffixes, lower_case(path.extension().string())) > 0 &&
         path.stem().has_extension() && looks_like_table(path.stem());
}

// One beside a table of the same name is what that was exported from.
bool is_table_of_other_format(const fs::path& path, const std::set<fs::path>& table_stems) {
  constexpr std::array suffixes{".jsonl", ".ndjson", ".xlsx", ".xls", ".avro", ".orc", ".feather"};
  const fs::path name = uncompressed_name(path);
  return std::ranges::count(suffixes, lower_case(name.extension().string())) > 0 &&
         !name.filename().string().starts_with("~$") &&  // Excel's lock
         !table_stems.contains(name.stem());
}

// With those of other formats, which `refuse_other_formats` finds if they would be read.
void add_tables_under(const fs::path& path, std::vector<TableFile>& found) {
  if (!fs::is_directory(path)) return found.push_back({path});
  for (const char* log : {"_delta_log", ".hoodie"}) {
    if (!fs::exists(path / log)) continue;
    throw InputError(
        "{} has a {}, so its files may hold deleted and replaced rows. Write the table out as "
        "plain Parquet",
        path.string(), log);
  }
  const std::vector<fs::path> entries = entries_of(path);
  std::set<fs::path> table_stems;
  for (const fs::path& entry : entries) {
    if (looks_like_table(entry)) table_stems.insert(uncompressed_name(entry).stem());
  }
  for (const fs::path& entry : entries) {
    if (is_bookkeeping(entry) || has_unpacked_copy(entry)) continue;
    if (fs::is_directory(entry) || looks_like_table(entry)) {
      add_tables_under(entry, found);
    } else if (is_table_of_other_format(entry, table_stems)) {
      found.push_back({.path = entry, .is_of_other_format = true});
    } else if (is_packed_table(entry) && !fs::exists(path / entry.stem())) {
      throw InputError("{}: unpack it, or compress it by gzip, zstd, bzip2 or LZ4", entry.string());
    }
  }
}

// A table's header, or the mark that Parquet begins with.
std::string first_line_of(const fs::path& path) {
  std::string start(1 << 12, '\0');
  start.resize(SourceFile(path).read(std::as_writable_bytes(std::span(start))));
  return start.starts_with("PAR1") ? "PAR1" : start.substr(0, start.find_first_of("\r\n"));
}

std::vector<TableFile> refuse_other_formats(std::vector<TableFile> files, const std::string& key) {
  const auto other = std::ranges::find(files, true, &TableFile::is_of_other_format);
  if (other == files.end()) return files;
  throw OptionError(key,
                    "{} is neither delimited text nor Parquet. Save it as CSV beside itself; or if "
                    "it holds no rows, move it or name the files by a glob",
                    other->path.string());
}

std::vector<TableFile> list_tables(const fs::path& path, const std::string& key) {
  const bool is_pattern = is_glob(path);
  if (!is_pattern) expect_exists(path, key);
  std::vector<TableFile> files;
  for (const fs::path& match : expand(path)) add_tables_under(match, files);
  if (files.empty()) {
    throw OptionError(key, "{} {} no CSV, TSV or Parquet file", path.string(),
                      is_pattern ? "matches" : "holds");
  }

  const fs::path root =
      is_pattern
          ? fs::path(path.string().substr(0, path.string().find_first_of(wildcards))).parent_path()
          : path;
  for (TableFile& file : files) {
    for (const std::string folder : file.path.lexically_relative(root).parent_path()) {
      const size_t equals = folder.find('=');
      if (equals == std::string::npos || equals == 0) continue;
      const std::string value = arrow::util::UriUnescape(folder.substr(equals + 1));
      file.partition.emplace_back(folder.substr(0, equals),
                                  value == "__HIVE_DEFAULT_PARTITION__" ? "" : value);
    }
  }
  return files;
}

std::vector<TableFile> list_parts(const fs::path& path, const std::string& key,
                                  std::vector<Remark>& remarks) {
  std::vector<TableFile> found = list_tables(path, key);
  if (!fs::is_directory(path)) return found;
  const auto entry_of = [&](const TableFile& file) -> std::string {
    return *file.path.lexically_relative(path).begin();
  };
  const bool names_training = std::ranges::any_of(
      found, [&](const TableFile& file) { return split_within(entry_of(file)) == Split::train; });
  const auto part_of = [&](const TableFile& file) {
    const Split split = split_within(entry_of(file));
    // Beside "prod", "dev" is no part.
    const bool is_dev =
        split == Split::validation && lower_case(entry_of(file)).find("val") == std::string::npos;
    return is_dev && !names_training ? Split::none : split;
  };
  const auto has = [&](Split split) { return std::ranges::count(found, split, part_of) > 0; };
  if (!has(Split::train) && !has(Split::none)) return found;
  // A partition such as mode=train beside mode=bus is a value like the others.
  const auto other = std::ranges::find(found, Split::none, part_of);
  if (other != found.end() && entry_of(*other).find('=') != std::string::npos) {
    if (!has(Split::train) || !(has(Split::validation) || has(Split::test))) return found;
    throw OptionError(key,
                      "{} names parts, but {} is none of them. Give each part a path of its own",
                      path.string(), entry_of(*other));
  }

  const Split unnamed = has(Split::train) ? Split::none : Split::train;
  Words unused;
  for (TableFile& file : found) {
    file.split = part_of(file) == Split::none ? unnamed : part_of(file);
    if (file.split != Split::none) continue;
    const fs::path& training = std::ranges::find(found, Split::train, part_of)->path;
    if (!file.is_of_other_format && first_line_of(file.path) == first_line_of(training)) {
      throw OptionError(key,
                        "{} looks like more rows of {}, but is named for no part. Rename or move "
                        "it, or name the files",
                        file.path.string(), training.filename().string());
    }
    unused.push_back(file.path.filename());
  }
  if (!unused.empty())
    remarks.push_back({true, "not read, since they are named for no part: " + list_some(unused)});
  std::erase_if(found, [](const TableFile& file) { return file.split == Split::none; });
  std::ranges::stable_sort(found, {}, &TableFile::split);
  return found;
}

}  // namespace

std::vector<TableFile> find_tables(const fs::path& path, const std::string& key) {
  return refuse_other_formats(list_tables(path, key), key);
}

std::vector<TableFile> find_parts(const fs::path& path, const std::string& key,
                                  std::vector<Remark>& remarks) {
  return refuse_other_formats(list_parts(path, key, remarks), key);
}

void hold_out(std::vector<TableFile>& files, std::vector<TableFile> held, Split split,
              const std::string& key) {
  std::erase_if(files, [&](const TableFile& file) { return file.split == split; });
  std::erase_if(held, [&](const TableFile& file) {
    return file.split != Split::train && file.split != split;
  });
  std::set<fs::path> targets;
  for (const TableFile& file : held) targets.insert(fs::weakly_canonical(file.path));
  std::erase_if(files, [&](const TableFile& file) {
    return file.split == Split::train && targets.contains(fs::weakly_canonical(file.path));
  });
  if (files.empty() || files[0].split != Split::train)
    throw OptionError(key, "this leaves no file to train on");
  for (TableFile& file : held) files.emplace_back(std::move(file)).split = split;
}

std::vector<fs::path> paths_of(const std::vector<TableFile>& files) {
  std::vector<fs::path> paths;
  for (const TableFile& file : files) {
    if (file.documents.empty()) paths.push_back(file.path);
    paths.insert(paths.end(), file.documents.begin(), file.documents.end());
  }
  return paths;
}

Split split_within(const fs::path& path) {
  std::string name = path.filename();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalpha(c) == 0; }, ' ');
  Split found = Split::none;
  for (const auto word : std::views::split(name, ' ')) {
    const Split split = split_named({word.begin(), word.end()});
    if (split == Split::none) continue;
    if (found != Split::none && found != split) return Split::none;
    found = split;
  }
  return found;
}

Split split_named(std::string_view word) {
  const std::string name = lower_case(word);
  if (name == "train" || name == "training") return Split::train;
  if (name == "val" || name == "valid" || name == "validation" || name == "dev")
    return Split::validation;
  return name == "test" || name == "testing" ? Split::test : Split::none;
}

}  // namespace disttrain
