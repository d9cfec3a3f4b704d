#include "table/source_file.h"

#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/util/compression.h>
#include <fcntl.h>

#include <algorithm>
#include <array>

#include "table/arrow_status.h"

namespace disttrain {
namespace {

struct Packing {
  std::string_view mark;
  std::string_view suffix;
  arrow::Compression::type codec;
};

constexpr std::array<Packing, 4> packings{
    {{"\x1F\x8B", ".gz", arrow::Compression::GZIP},
     {"\x28\xB5\x2F\xFD", ".zst", arrow::Compression::ZSTD},
     {"BZh9", ".bz2", arrow::Compression::BZ2},
     {"\x04\x22\x4D\x18", ".lz4", arrow::Compression::LZ4_FRAME}}};

}  // namespace

SourceFile::SourceFile(const fs::path& path) : path_(path) {
  const std::string start = first_bytes(path, 4);
  if (start == "PK\3\4" || start == "\xD0\xCF\x11\xE0" || start == "\xFD\x37zX") {
    throw InputError("{} is a spreadsheet, or a zip or xz archive: save it as CSV, or unpack it",
                     path.string());
  }
  stream_ = checked(arrow::io::ReadableFile::Open(path), path);
  for (const Packing& packing : packings) {
    // Their marks vary: with bzip2's level, and by the frame that pzstd puts first.
    const bool is_variant =
        (packing.codec == arrow::Compression::BZ2 && path.extension() == packing.suffix) ||
        (packing.codec == arrow::Compression::ZSTD && start == "P*M\x18");
    if (!start.starts_with(packing.mark) && !is_variant) continue;
    const std::shared_ptr codec = checked(arrow::util::Codec::Create(packing.codec), path);
    const auto unpacked =
        checked(arrow::io::CompressedInputStream::Make(codec.get(), stream_), path);
    stream_ = {unpacked.get(), [codec, unpacked](void*) {}};
  }
}

int64_t SourceFile::read(std::span<std::byte> into) {
  return checked(stream_->Read(std::ssize(into), into.data()), path_);
}

std::string first_bytes(const fs::path& path, int64_t count) {
  const File file(path, O_RDONLY);
  std::string start(std::min(count, file.size()), '\0');
  file.read_at(0, std::as_writable_bytes(std::span(start)));
  return start;
}

fs::path uncompressed_name(const fs::path& path) {
  const bool packed = std::ranges::count(packings, path.extension().string(), &Packing::suffix) > 0;
  return packed ? path.stem() : path.filename();
}

}  // namespace disttrain
