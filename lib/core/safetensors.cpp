#include "core/safetensors.h"

#include <fcntl.h>

#include <bit>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/half.h"
#include "core/json.h"
#include "core/simd.h"
#include "core/text.h"

namespace disttrain {
namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

constexpr int64_t length_bytes = sizeof(uint64_t);
constexpr uint64_t largest_header = 100'000'000;  // the format's own limit

// -1 if the shape is negative or overflows.
int64_t byte_size(const TensorInfo& tensor) {
  int64_t bytes = dtype_size(tensor.dtype);
  for (const int64_t extent : tensor.shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return -1;
  }
  return bytes;
}

}  // namespace

int64_t dtype_size(std::string_view dtype) {
  if (dtype == "I64" || dtype == "U64" || dtype == "F64") return 8;
  if (dtype == "F32" || dtype == "I32") return 4;
  if (dtype == "F16" || dtype == "BF16") return 2;
  return dtype == "U8" || dtype == "BOOL" ? 1 : 0;
}

SafetensorsWriter::SafetensorsWriter(const fs::path& path, const std::vector<TensorInfo>& tensors,
                                     const Metadata& metadata, Sink sink)
    : path_(path), sink_(std::move(sink)) {
  if (!sink_)
    sink_ = [file = std::make_shared<File>(path, O_WRONLY | O_CREAT | O_EXCL)](Bytes bytes) {
      file->write(bytes);
    };
  Json header{{"__metadata__", {{"format", "pt"}}}};
  for (const auto& [key, value] : metadata) header["__metadata__"][key] = value;
  int64_t offset = 0;
  for (const TensorInfo& tensor : tensors) {
    const int64_t end = offset + byte_size(tensor);
    header[tensor.name] = {
        {"dtype", tensor.dtype}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize(round_up(length_bytes + std::ssize(text), cache_line) - length_bytes, ' ');
  const uint64_t length = text.size();
  bytes_left_ = size_ = length_bytes + std::ssize(text) + offset;
  append(std::as_bytes(std::span(&length, 1)));
  append(std::as_bytes(std::span(text)));
}

void SafetensorsWriter::append(Bytes bytes) {
  sink_(bytes);
  checksum_.add(bytes);
  bytes_left_ -= std::ssize(bytes);
}

std::string SafetensorsWriter::finish() const {
  if (bytes_left_ != 0) throw Error("{}: tensors and header disagree", path_.string());
  return checksum_.hex();
}

SafetensorsFile::SafetensorsFile(const fs::path& path) : file_(path, O_RDONLY) {
  const int64_t size = file_.size();
  uint64_t length = 0;
  file_.read_at(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > largest_header || std::cmp_greater(length, size - length_bytes)) {
    throw InputError("{} is not a safetensors file", path.string());
  }
  std::string text(length, ' ');
  file_.read_at(length_bytes, std::as_writable_bytes(std::span(text)));
  const int64_t data = length_bytes + std::ssize(text);
  const Json header = parse_json(text, path.string());
  try {
    for (const auto& [name, fields] : header.items()) {
      if (name == "__metadata__") {
        if (!fields.is_null()) metadata_ = fields.get<Metadata>();
        continue;
      }
      TensorInfo info{name, fields.at("dtype"), fields.at("shape")};
      const int64_t begin = fields.at("data_offsets").at(0);
      const int64_t end = fields.at("data_offsets").at(1);
      if (dtype_size(info.dtype) == 0) {
        throw InputError("{}: tensor {} has the type {}, which disttrain does not read",
                         path.string(), excerpt(name), excerpt(info.dtype));
      }
      if (begin < 0 || end < begin || end > size - data || end - begin != byte_size(info)) {
        throw InputError("{}: tensor {} does not fit the file", path.string(), excerpt(name));
      }
      entries_[name] = {std::move(info), {data + begin, data + end}};
    }
  } catch (const Json::exception&) {
    throw InputError("{} has a malformed safetensors header", path.string());
  }
}

const SafetensorsFile::Entry& SafetensorsFile::entry(const std::string& name,
                                                     std::string_view dtype) const {
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.info.dtype != dtype) {
    throw InputError("{} has no {} tensor {}", file_.path().string(), dtype, excerpt(name));
  }
  return found->second;
}

void SafetensorsFile::read(const std::string& name, int64_t first, std::span<float> into) const {
  const auto found = entries_.find(name);
  const bool is_half = found != entries_.end() && dtype_size(found->second.info.dtype) == 2;
  const Entry& tensor = is_half ? found->second : entry(name, dtype_of<float>());
  std::vector<uint16_t> halves(is_half ? into.size() : 0);
  const std::span<std::byte> raw =
      is_half ? std::as_writable_bytes(std::span(halves)) : std::as_writable_bytes(into);
  const int64_t offset = tensor.bytes.begin + first * dtype_size(tensor.info.dtype);
  if (first < 0 || std::ssize(raw) > tensor.bytes.end - offset) {
    throw InputError("{}: tensor {} is too short", file_.path().string(), excerpt(name));
  }
  file_.read_at(offset, raw);
  if (!is_half) return;
  widen(tensor.info.dtype == "F16" ? HalfFormat::fp16 : HalfFormat::bf16, halves.data(), into,
        /*add=*/false);
}

void SafetensorsFile::read_rows(const std::string& name, Rows rows, int64_t width,
                                RowView<float> into) const {
  const int64_t chunk = divide_up(1 << 18, width * rows.step);
  std::vector<float> buffer;
  for (int64_t done = 0; done < rows.count; done += chunk) {
    const int64_t count = std::min(chunk, rows.count - done);
    buffer.resize(((count - 1) * rows.step + 1) * width);
    read(name, rows[done] * width, buffer);
    copy_rows({buffer.data(), width * rows.step}, {into[done], into.stride}, count, width);
  }
}

}  // namespace disttrain
