#include "checkpoint/shard.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/json.h"
#include "core/safetensors.h"
#include "core/vectors.h"

namespace disttrain {
namespace {

constexpr int64_t floats_per_write = 1 << 18;

Json file_entry(const fs::path& path, uintmax_t size, const std::string& checksum, Json tensors) {
  return {{"name", path.filename().string()},
          {"bytes", size},
          {"xxh3", checksum},
          {"tensors", std::move(tensors)}};
}

}  // namespace

std::string write_shard(const fs::path& path, const std::vector<TensorRows>& tensors,
                        const SafetensorsWriter::Sink& sink) {
  std::vector<TensorInfo> infos;
  Json described = Json::object();
  for (const TensorRows& tensor : tensors) {
    const Rows rows = tensor.rows;
    infos.push_back({.name = tensor.name, .shape = {rows.count, tensor.width}});
    described[tensor.name] = {{"shape", tensor.shape}, {"first", rows.first}, {"step", rows.step}};
  }
  SafetensorsWriter writer(path, infos, {}, sink);
  std::vector<float> buffer;
  for (const TensorRows& tensor : tensors) {
    const int64_t chunk = divide_up(floats_per_write, tensor.width);
    for (int64_t start = 0; start < tensor.rows.count; start += chunk) {
      const int64_t count = std::min(chunk, tensor.rows.count - start);
      std::span<const float> values(tensor.memory[start], count * tensor.width);
      if (tensor.memory.stride != tensor.width) {
        buffer.resize(values.size());
        copy_rows({values.data(), tensor.memory.stride}, {buffer.data(), tensor.width}, count,
                  tensor.width);
        values = buffer;
      }
      if (!all_finite(values, std::numeric_limits<float>::infinity())) {
        throw Error(
            "training diverged: {} is not finite, so it was not saved. Try a lower "
            "optimizer.lr",
            tensor.name);
      }
      writer.append(std::as_bytes(values));
    }
  }
  return file_entry(path, writer.size(), writer.finish(), std::move(described)).dump();
}

std::string describe_file(const fs::path& path, const std::string& checksum) {
  return file_entry(path, fs::file_size(path), checksum, Json::object()).dump();
}

}  // namespace disttrain
