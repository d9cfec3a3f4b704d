#include <arrow/buffer.h>
#include <arrow/csv/chunker.h>
#include <arrow/csv/parser.h>
#include <arrow/memory_pool.h>
#include <arrow/util/utf8.h>

#include <algorithm>
#include <set>

#include "core/pipeline.h"
#include "core/text.h"
#include "table/arrow_status.h"
#include "table/formats.h"
#include "table/source_file.h"

namespace disttrain {
namespace {

constexpr size_t chunk_bytes = 4 << 20;

arrow::csv::ParseOptions options_for(const Layout& layout) {
  arrow::csv::ParseOptions options;
  options.delimiter = layout.separator;
  options.quoting = layout.quotes;
  options.newlines_in_values = true;
  options.ignore_empty_lines = false;  // they must be counted
  return options;
}

// Cuts a file into chunks of whole rows.
class Chunks {
 public:
  explicit Chunks(const fs::path& path) : file_(path) {}

  // Enough whole lines to find the layout by, unless the file is small.
  std::string_view start() {
    constexpr int64_t enough_lines = 3;
    do {
      read_more();
    } while (!at_end_ && count_lines(text_) < enough_lines &&
             text_.size() < enough_lines * longest_line);
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text_.starts_with(byte_order_mark)) text_.erase(0, byte_order_mark.size());
    const std::string_view lines(text_.data(), whole_lines());
    check_text(lines.empty() && text_.find('\0') != std::string::npos ? text_ : lines,
               file_.path());
    if (lines.empty()) refuse_long_row();
    check_lengths(lines);
    return lines;
  }

  void begin(const Layout& layout) {
    text_.erase(0, layout.first_byte);
    line_ = layout.first_line;
    chunker_ = arrow::csv::MakeChunker(options_for(layout));
    // Wide rows come in larger chunks, since a block has some cost for each column.
    wanted_ = std::max<size_t>(chunk_bytes, 512 * layout.fields);
  }

  // The rows, which are none at the end, and the number of their first line.
  std::pair<std::string, int64_t> next() {
    while (!at_end_ && text_.size() < wanted_) read_more();
    size_t size = whole_rows();
    for (; size == 0 && !text_.empty(); size = whole_rows()) {
      if (at_end_)
        throw InputError("{}: line {}: a quote opens here and never closes", file_.path().string(),
                         line_);
      if (text_.size() > longest_line) refuse_long_row();
      read_more();
    }
    check_lengths(std::string_view(text_).substr(0, size));
    std::string rest = text_.substr(size);
    text_.resize(size);
    const int64_t first_line = std::exchange(line_, line_ + count_lines(text_));
    return {std::exchange(text_, std::move(rest)), first_line};
  }

 private:
  void read_more() {
    const size_t kept = text_.size();
    text_.resize(kept + chunk_bytes);
    text_.resize(kept + file_.read(std::as_writable_bytes(std::span(text_).subspan(kept))));
    at_end_ = text_.size() < kept + chunk_bytes;
    if (at_end_) text_ += '\n';
  }

  // A CR at the very end may be half of a CRLF.
  size_t whole_lines() const {
    return text_.find_last_of("\r\n", text_.size() - (text_.ends_with('\r') ? 2 : 1)) + 1;
  }

  size_t whole_rows() const {
    const std::string_view lines(text_.data(), whole_lines());
    if (lines.find('"') == std::string_view::npos) return lines.size();
    std::shared_ptr<arrow::Buffer> whole;
    std::shared_ptr<arrow::Buffer> partial;
    checked(chunker_->Process(std::make_shared<arrow::Buffer>(lines), &whole, &partial),
            file_.path());
    return whole->size();
  }

  void check_lengths(std::string_view lines) const {
    for (size_t start = 0; lines.size() - start > longest_line;) {
      const size_t end = lines.find_last_of("\r\n", start + longest_line) + 1;
      if (end <= start) refuse_long_row(count_lines(lines.substr(0, start)));
      start = end;
    }
  }

  [[noreturn]] void refuse_long_row(int64_t lines_ahead = 0) const {
    throw InputError(
        "{}: line {}: the row is longer than the limit of 16 MB, or a quote in it never closes",
        file_.path().string(), line_ + lines_ahead);
  }

  SourceFile file_;
  std::string text_;
  bool at_end_ = false;
  int64_t line_ = 1;
  size_t wanted_ = 0;
  std::unique_ptr<arrow::Chunker> chunker_;
};

// Parses one chunk, a few rows at a time, so that they stay in cache while each column is visited.
class ChunkParser {
 public:
  ChunkParser(const Layout& layout, const fs::path& path, int64_t first_line)
      : layout_(layout),
        path_(path),
        line_(first_line),
        builder_(std::ssize(layout.header.columns)) {}

  std::vector<PackedBlock> parse(std::string_view text) {
    check_text(text, path_, line_);
    const auto rows =
        static_cast<int32_t>(std::clamp<int64_t>((1 << 15) / layout_.fields, 64, 4096));
    // Lines are asked for in order.
    const std::function keeps = [keeps_any = layout_.keeps_empty_rows, rest = text,
                                 at = line_](int64_t line) mutable {
      if (!keeps_any) return false;
      for (; at < line; ++at) {
        rest.remove_prefix(rest.find_first_of("\r\n"));
        rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
      }
      return rest.find_first_not_of(' ') < rest.find_first_of("\r\n");
    };
    std::vector<PackedBlock> blocks;
    while (!text.empty()) {
      text.remove_prefix(parse_rows(text, rows));
      if (!text.empty() && builder_.rows() + rows <= most_block_rows) continue;
      builder_.drop_filler(layout_.header_cells, keeps);
      if (builder_.rows() > 0) blocks.push_back(builder_.pack());
    }
    return blocks;
  }

 private:
  size_t parse_rows(std::string_view text, int32_t most) {
    const std::string filler{layout_.separator, ' ', '\t', '\r', '"'};
    std::multiset<int64_t> blanks;  // for each short blank line, the rows before it
    arrow::csv::ParseOptions options = options_for(layout_);
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      if (row.text.find_first_not_of(filler) != std::string_view::npos) refuse(row, text);
      blanks.insert(row.number - std::ssize(blanks));
      return arrow::csv::InvalidRowResult::Skip;
    };
    arrow::csv::BlockParser parser(arrow::system_memory_pool(), options,
                                   static_cast<int32_t>(layout_.fields), 0, most);
    uint32_t size = 0;
    checked(parser.Parse(text, &size), path_);
    if (size == 0)
      throw InputError("{}: line {}: a quote opens here and never closes", path_.string(), line_);

    std::vector<int64_t> lines(parser.num_rows(), 1);  // that each row takes
    int64_t swallower = std::ssize(lines);
    for (int32_t column = 0; column < std::ssize(layout_.header.columns); ++column) {
      BlockBuilder::Column& cells = builder_[column];
      int64_t* own = lines.data();
      std::ignore = parser.VisitColumn(
          column * layout_.stride, [&](const uint8_t* data, uint32_t length, bool quoted,
                                       auto... /*added_by_later_arrows*/) {
            const std::string_view field(reinterpret_cast<const char*>(data), length);
            if (const int64_t breaks = quoted ? count_lines(field) : 0; breaks > 0) {
              *own += breaks;
              if (holds_rows(field, breaks)) swallower = std::min(swallower, own - lines.data());
            }
            ++own;
            const auto is_plain = [](char c) { return c > '"'; };
            cells.add(length == 0 || (is_plain(field.front()) && is_plain(field.back()))
                          ? field
                          : clean_field(field, quoted));
            return arrow::Status::OK();
          });
    }
    for (int64_t row = 0; row <= std::ssize(lines); ++row) {
      line_ += static_cast<int64_t>(blanks.count(row));
      if (row == std::ssize(lines)) break;
      if (row == swallower) {
        throw InputError(
            "{}: line {}: a quote opens here and takes in the rows below. If quotes are plain text "
            "in this file, set dataset.quotes to false",
            path_.string(), line_);
      }
      builder_.add_line(std::exchange(line_, line_ + lines[row]));
    }
    return size;
  }

  // Tab-separated files are often written with no quoting. Two stray quotes then enclose whole
  // rows.
  bool holds_rows(std::string_view field, int64_t breaks) const {
    return layout_.separator == '\t' && layout_.fields > 1 &&
           std::ranges::count(field, '\t') == breaks * (layout_.fields - 1);
  }

  [[noreturn]] void refuse(const arrow::csv::InvalidRow& row, std::string_view text) const {
    const auto count = [&](int64_t fields) {
      return (fields + layout_.stride - 1) / layout_.stride;
    };
    throw InputError("{}: line {}: expected {} fields, but found {}: {}", path_.string(),
                     line_ + count_lines_before(row.text, text), count(row.expected_columns),
                     count(row.actual_columns), excerpt(row.text));
  }

  const Layout& layout_;
  const fs::path& path_;
  int64_t line_;
  BlockBuilder builder_;
};

}  // namespace

void check_text(std::string_view text, const fs::path& path, int64_t first_line) {
  if (text.find('\0') != std::string_view::npos) {
    throw InputError("{} is not UTF-8 text. If it is UTF-16, save it as UTF-8", path.string());
  }
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(text)) return;
  std::string_view line;
  for (std::string_view rest = text; arrow::util::ValidateUTF8(line);
       rest.remove_prefix(std::min(rest.size(), line.size() + 1))) {
    line = rest.substr(0, rest.find_first_of("\r\n"));
  }
  throw InputError("{}: line {}: {} is not UTF-8 text: save the file as UTF-8", path.string(),
                   first_line + count_lines_before(line, text), excerpt(line));
}

FileHeader read_delimited(const fs::path& path, const Expectation& expectation,
                          const BlockSink& sink) {
  Chunks chunks(path);
  const Layout layout = find_layout(chunks.start(), path, expectation);
  chunks.begin(layout);
  run_pipeline([&]() -> Stage {
    auto [text, line] = chunks.next();
    if (text.empty() || layout.fields == 0) return {};
    return [&, text = std::move(text), line]() -> Conclusion {
      return [&, blocks = ChunkParser(layout, path, line).parse(text)] {
        std::ranges::for_each(blocks, sink);
      };
    };
  });
  return layout.header;
}

}  // namespace disttrain
