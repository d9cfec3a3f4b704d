#include "tests/support/arrow_files.h"

#include <arrow/builder.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/json/reader.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/writer.h>

#include "table/arrow_status.h"

namespace disttrain::testing {
namespace {

std::shared_ptr<arrow::io::FileOutputStream> create(const fs::path& path) {
  fs::create_directories(path.parent_path());
  return checked(arrow::io::FileOutputStream::Open(path), path);
}

}  // namespace

void write_compressed(const fs::path& path, std::string_view content, const std::string& codec) {
  using arrow::util::Codec;
  const auto compressor =
      checked(Codec::Create(checked(Codec::GetCompressionType(codec), path)), path);
  const auto stream =
      checked(arrow::io::CompressedOutputStream::Make(compressor.get(), create(path)), path);
  checked(stream->Write(content), path);
  checked(stream->Close(), path);
}

void write_parquet(const fs::path& path, const std::string& json_lines) {
  using namespace arrow::json;
  ReadOptions serial = ReadOptions::Defaults();
  serial.use_threads = false;
  const auto reader = checked(TableReader::Make(arrow::default_memory_pool(),
                                                arrow::io::BufferReader::FromString(json_lines),
                                                serial, ParseOptions::Defaults()),
                              path);
  checked(parquet::arrow::WriteTable(*checked(reader->Read(), path), arrow::default_memory_pool(),
                                     create(path), 7),
          path);
}

void write_warehouse_parquet(const fs::path& path) {
  arrow::Decimal128Builder shop(arrow::decimal128(38, 10));
  arrow::FixedSizeBinaryBuilder id(arrow::fixed_size_binary(16));
  arrow::BinaryBuilder blob;
  arrow::BinaryBuilder label;
  for (const int64_t row : {0, 1}) {
    checked(shop.Append(arrow::Decimal128(row * 700'000'000'000)), path);
    checked(id.Append(std::string(16, row == 0 ? '\xab' : '\x01')), path);
    checked(blob.Append(std::string(3, row == 0 ? '\xff' : '\0')), path);
    checked(label.Append(row == 0 ? "no" : "yes"), path);
  }
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, builder] :
       {std::pair<const char*, arrow::ArrayBuilder*>{"shop_id", &shop},
        {"id", &id},
        {"blob", &blob},
        {"label", &label}})
    fields.push_back(
        arrow::field(name, arrays.emplace_back(checked(builder->Finish(), path))->type()));
  checked(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), arrays),
                                     arrow::default_memory_pool(), create(path), 7),
          path);
}

void write_nested_parquet(const fs::path& path) {
  const arrow::FieldVector fields{
      arrow::field("tags", arrow::list(arrow::dictionary(arrow::int32(), arrow::utf8()))),
      arrow::field("point", arrow::list(arrow::float64())), arrow::field("label", arrow::int64())};
  arrow::ArrayVector arrays;
  for (const char* values :
       {R"([["a"], ["b"], ["a", "b"], ["a"], ["b"], ["a"]])",
        "[null, null, null, [0.5, 1.5], [2.5, 0.25], [1.5, 7.5]]", "[0, 1, 0, 1, 0, 1]"}) {
    arrays.push_back(
        checked(arrow::json::ArrayFromJSONString(fields[arrays.size()]->type(), values), path));
  }
  checked(parquet::arrow::WriteTable(
              *arrow::Table::Make(arrow::schema(fields), arrays), arrow::default_memory_pool(),
              create(path), 3, parquet::default_writer_properties(),
              parquet::ArrowWriterProperties::Builder().store_schema()->build()),
          path);
}

}  // namespace disttrain::testing
