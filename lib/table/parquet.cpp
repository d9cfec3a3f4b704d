#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/compute/exec.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/util/utf8.h>
#include <fmt/ranges.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <cmath>
#include <map>

#include "core/checksum.h"
#include "core/pipeline.h"
#include "core/text.h"
#include "table/arrow_status.h"
#include "table/formats.h"
#include "table/source_file.h"
#include "table/spelling.h"

namespace disttrain {
namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;

// Arrow prints a decimal at its full scale: 7.0000000000, and 0E-10.
std::string_view without_padding(std::string_view decimal) {
  if (decimal.starts_with("0E")) return "0";
  if (decimal.find('.') == std::string_view::npos || decimal.find('E') != std::string_view::npos)
    return decimal;
  decimal = decimal.substr(0, decimal.find_last_not_of('0') + 1);
  return decimal.substr(0, decimal.size() - (decimal.ends_with('.') ? 1 : 0));
}

// Hive stores text as bytes. Other bytes can serve only as an id, which their checksum does too.
std::string text_for(std::string_view bytes, bool is_uuid) {
  if (is_uuid) {
    std::string text = fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(bytes)), ""));
    for (const size_t at : {20, 16, 12, 8}) text.insert(at, 1, '-');
    return text;
  }
  const bool is_text =
      bytes.find('\0') == std::string_view::npos && arrow::util::ValidateUTF8(bytes);
  return is_text ? std::string(trim(bytes)) : "bytes-" + Checksum::of_text(bytes);
}

// Of each list of fractions, by its column.
using Widths = std::map<std::string, int64_t>;

// Typed values become the text that reads back to them, so they go the way of every other table's.
class Flattener {
 public:
  Flattener(const fs::path& path, const arrow::RecordBatch& batch, Widths known)
      : widths(std::move(known)), path_(path) {
    for (int i = 0; i < batch.num_columns(); ++i) add(batch.column_name(i), batch.column(i));
  }

  Widths widths;
  std::vector<std::string> names;
  std::vector<BlockBuilder::Column> columns;
  std::vector<uint8_t> habits;
  std::vector<std::string> unread;

 private:
  // A structure's fields, and the places of a list of fractions, are columns of their own.
  void add(const std::string& name, const ArrayPointer& array) {
    const arrow::DataType& type = *array->type();
    if (type.id() == arrow::Type::EXTENSION) {
      add(name, static_cast<arrow::ExtensionArray&>(*array).storage());
    } else if (type.id() == arrow::Type::BINARY || type.id() == arrow::Type::LARGE_BINARY ||
               type.id() == arrow::Type::FIXED_SIZE_BINARY) {
      add_bytes(name, array);
    } else if (type.id() == arrow::Type::STRUCT) {
      const auto fields = checked(static_cast<arrow::StructArray&>(*array).Flatten(), path_);
      for (int i = 0; i < type.num_fields(); ++i)
        add(name + "." + type.field(i)->name(), fields[i]);
    } else if (!is_readable(type)) {
      unread.push_back(fmt::format("{} ({})", excerpt(name), type.name()));
      add_column(name, type, array->length(), [](int64_t) { return ""; });
    } else if (type.id() == arrow::Type::DURATION) {
      add_seconds(name, static_cast<arrow::DurationArray&>(*array));
    } else if (arrow::is_list(type.id())) {
      const auto item = type.field(0)->type();
      const ArrayPointer lists = cast(array, arrow::large_list(item), name);
      add_lists(name, static_cast<arrow::LargeListArray&>(*lists), arrow::is_floating(item->id()));
    } else {
      const auto texts = as_text(array, name);
      std::string digits;
      add_column(name, type, array->length(), [&](int64_t row) {
        const std::string_view text = text_at(*texts, row);
        if (arrow::is_decimal(type.id())) return without_padding(text);
        if (type.id() != arrow::Type::DOUBLE || text.find('+') == std::string_view::npos)
          return text;
        // pandas keeps ids with gaps as doubles, which are exact up to 2^53.
        const double value = static_cast<arrow::DoubleArray&>(*array).Value(row);
        if (std::abs(value) >= 0x1p53 || value != std::trunc(value)) return text;
        return std::string_view(digits = fmt::format("{:.0f}", value));
      });
    }
  }

  static bool is_readable(const arrow::DataType& type) {
    const arrow::DataType& item = arrow::is_list(type.id()) ? *type.field(0)->type() : type;
    return !arrow::is_nested(item.id()) && item.id() != arrow::Type::FIXED_SIZE_BINARY &&
           item.id() != arrow::Type::EXTENSION;
  }

  void add_bytes(const std::string& name, const ArrayPointer& array) {
    arrow::util::InitializeUTF8();
    const bool is_uuid = array->type()->byte_width() == 16;
    const auto cells =
        std::static_pointer_cast<arrow::LargeBinaryArray>(cast(array, arrow::large_binary(), name));
    add_column(name, *array->type(), array->length(), [&](int64_t row) {
      return cells->IsNull(row) ? "" : text_for(cells->GetView(row), is_uuid);
    });
  }

  // Files differ in their unit.
  void add_seconds(const std::string& name, const arrow::DurationArray& spans) {
    const auto unit = static_cast<const arrow::DurationType&>(*spans.type()).unit();
    add_column(name, *arrow::float64(), spans.length(), [&](int64_t row) {
      return spans.IsNull(row) ? ""
                               : fmt::to_string(static_cast<double>(spans.Value(row)) /
                                                std::pow(1000, int{unit}));
    });
  }

  ArrayPointer cast(const ArrayPointer& array, const std::shared_ptr<arrow::DataType>& type,
                    const std::string& name) const {
    arrow::compute::ExecContext context;
    context.set_use_threads(false);
    auto result = arrow::compute::Cast(*array, type, arrow::compute::CastOptions::Safe(), &context);
    if (result.ok()) return *result;
    throw InputError("{}: column {} holds {}, which is neither numbers, text nor lists of them: {}",
                     path_.string(), excerpt(name), array->type()->ToString(),
                     result.status().message());
  }

  // A time stamp with a zone is stored in UTC, which is what we want.
  std::shared_ptr<arrow::LargeStringArray> as_text(ArrayPointer array,
                                                   const std::string& name) const {
    if (array->type_id() == arrow::Type::TIMESTAMP) {
      const auto unit = static_cast<arrow::TimestampType&>(*array->type()).unit();
      array = checked(array->View(arrow::timestamp(unit)), path_);
    }
    auto texts =
        std::static_pointer_cast<arrow::LargeStringArray>(cast(array, arrow::large_utf8(), name));
    checked(texts->ValidateFull(), path_);
    return texts;
  }

  std::string_view text_at(const arrow::LargeStringArray& texts, int64_t row) const {
    const std::string_view text = texts.IsNull(row) ? "" : trim(texts.GetView(row));
    if (text.find('\0') == std::string_view::npos) return text;
    throw InputError("{}: {} is not text", path_.string(), excerpt(text));
  }

  template <class Text>
  void add_column(const std::string& name, const arrow::DataType& type, int64_t rows,
                  const Text& text_of) {
    if (std::ssize(names) == most_columns) {
      throw InputError("{} has more than the limit of {} columns", path_.string(),
                       with_commas(most_columns));
    }
    names.push_back(name);
    habits.push_back(arrow::is_floating(type.id()) || arrow::is_decimal(type.id()) ? typed_number
                                                                                   : 0);
    BlockBuilder::Column& column = columns.emplace_back();
    for (int64_t row = 0; row < rows; ++row) column.add(text_of(row));
  }

  void add_lists(const std::string& name, const arrow::LargeListArray& lists, bool is_vector) {
    const auto items = as_text(lists.values(), name);
    const auto length = [&](int64_t row) {
      return lists.IsNull(row) ? 0 : lists.value_length(row);
    };
    if (!is_vector) {
      return add_column(name, *lists.type(), lists.length(), [&](int64_t row) {
        std::string joined;
        for (int64_t i = 0; i < length(row); ++i)
          (joined += list_mark) += text_at(*items, lists.value_offset(row) + i);
        return joined;
      });
    }
    int64_t& width = widths[name];
    for (int64_t row = 0; row < lists.length(); ++row) width = std::max(width, length(row));
    for (int64_t i = 0; i < width; ++i) {
      add_column(fmt::format("{}_{}", name, i), *lists.value_type(), lists.length(),
                 [&](int64_t row) {
                   return i < length(row) ? text_at(*items, lists.value_offset(row) + i) : "";
                 });
    }
  }

  const fs::path& path_;
};

std::unique_ptr<parquet::arrow::FileReader> open_reader(const fs::path& path) {
  parquet::ReaderProperties streaming;
  streaming.enable_buffered_stream();  // or a row group would be in memory whole
  streaming.set_buffer_size(1 << 16);
  streaming.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  checked(builder.OpenFile(path, /*memory_map=*/false, streaming), path);

  constexpr int64_t cells_per_block = 1 << 19;
  const int columns = std::max(1, builder.raw_reader()->metadata()->num_columns());
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // nanoseconds end in 2262
  properties.set_batch_size(std::clamp<int64_t>(cells_per_block / columns, 128, 16'384));
  return checked(builder.properties(properties)->Build(), path);
}

// Arrow cannot read a dictionary within a list or structure across row groups.
class Batches {
 public:
  explicit Batches(const fs::path& path) : path_(path), reader_(open_reader(path)) {
    checked(reader_->GetSchema(&schema_), path);
  }

  // Within a column's type.
  bool has(const std::function<bool(const arrow::DataType&)>& is_wanted) const {
    return std::ranges::any_of(
        schema_->fields(), [&](const auto& field) { return is_within(*field->type(), is_wanted); });
  }

  // Null at the end.
  std::shared_ptr<arrow::RecordBatch> next() {
    while (true) {
      if (auto batch = batches_ ? checked(batches_->Next(), path_) : nullptr) return batch;
      const int left = reader_->num_row_groups() - next_group_;
      if (left == 0) return nullptr;
      const bool one_by_one =
          has([](const arrow::DataType& inner) { return inner.id() == arrow::Type::DICTIONARY; });
      std::vector<int> groups(one_by_one ? 1 : left);
      for (int& group : groups) group = next_group_++;
      batches_ = checked(reader_->GetRecordBatchReader(groups), path_);
    }
  }

 private:
  static bool is_within(const arrow::DataType& type,
                        const std::function<bool(const arrow::DataType&)>& is_wanted) {
    return std::ranges::any_of(type.fields(), [&](const auto& field) {
      return is_wanted(*field->type()) || is_within(*field->type(), is_wanted);
    });
  }

  const fs::path& path_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int next_group_ = 0;
};

// From the first rows that have each, since many may have none.
Widths find_widths(const fs::path& path) {
  Widths widths;
  Batches batches(path);
  if (!batches.has([](const arrow::DataType& inner) { return arrow::is_floating(inner.id()); }))
    return widths;
  while (const std::shared_ptr<arrow::RecordBatch> batch = batches.next()) {
    widths = Flattener(path, *batch, widths).widths;
    if (std::ranges::all_of(widths, [](const auto& each) { return each.second > 0; })) break;
  }
  return widths;
}

}  // namespace

bool is_parquet(const fs::path& path) { return first_bytes(path, 4) == "PAR1"; }

FileHeader read_parquet(const fs::path& path, const BlockSink& sink) try {
  const Widths widths = find_widths(path);
  Batches batches(path);
  FileHeader header{.unit = "row", .likely_habits = decimal_point};
  int64_t rows_read = 0;
  run_pipeline([&]() -> Stage {
    const std::shared_ptr<arrow::RecordBatch> batch = batches.next();
    if (!batch) return {};
    return [&, batch,
            first = std::exchange(rows_read, rows_read + batch->num_rows())]() -> Conclusion {
      Flattener flat(path, *batch, widths);
      BlockBuilder builder(std::ssize(flat.columns));
      for (int64_t i = 0; i < std::ssize(flat.columns); ++i)
        builder[i] = std::move(flat.columns[i]);
      for (int64_t row = 0; row < batch->num_rows(); ++row) builder.add_line(first + row + 1);
      PackedBlock packed = builder.pack();
      std::ranges::transform(packed.habits, flat.habits, packed.habits.begin(), std::bit_or());
      return [&, first, names = std::move(flat.names), unread = std::move(flat.unread),
              block = std::move(packed)] {
        if (first == 0) header.columns = names;
        header.unread = unread;
        if (names != header.columns) {
          throw InputError("{}: row {}: its lists of fractions change in length", path.string(),
                           first + 1);
        }
        sink(block);
      };
    };
  });
  return header;
} catch (const parquet::ParquetException& error) {
  throw InputError("cannot read {}: {}", path.string(), error.what());
}

}  // namespace disttrain
