#include "tests/support/arrow_files.h"

#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/json/reader.h>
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

}  // namespace disttrain::testing
