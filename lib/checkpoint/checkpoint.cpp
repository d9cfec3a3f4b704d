#include "checkpoint/checkpoint.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <numeric>

namespace disttrain {
namespace {

constexpr const char* manifest_name = "manifest.json";
constexpr int64_t floats_per_read = 1 << 18;

// Of the manifest without its "xxh3" member, written compactly.
std::string checksum_of(Json manifest) {
  manifest.erase("xxh3");
  return Checksum::of_text(manifest.dump());
}

// Copies those of the file's rows that are wanted, and returns how many they were.
int64_t read_overlap(const SafetensorsFile& file, Rows held, const TensorRows& wanted) {
  const Rows rows = wanted.rows;
  const int64_t width = wanted.width;
  const int64_t common = std::gcd(held.step, rows.step);
  if (rows.count == 0 || (held.first - rows.first) % common != 0) return 0;
  // The rows in both are evenly spaced too: every `held_skip`th of the file's.
  const int64_t held_skip = rows.step / common;
  const int64_t wanted_skip = held.step / common;
  int64_t begin = held.count_before(rows.first);
  while ((held[begin] - rows.first) % rows.step != 0) ++begin;
  const int64_t total = divide_up(
      std::max<int64_t>(held.count_before(rows[rows.count - 1] + 1) - begin, 0), held_skip);
  if (total == 0) return 0;
  file.read_rows(
      wanted.name, {begin, held_skip, total}, width,
      {wanted.memory[(held[begin] - rows.first) / rows.step], wanted.memory.stride * wanted_skip});
  return total;
}

}  // namespace

void write_manifest(const fs::path& folder, const std::vector<std::string>& files,
                    const Json& state) {
  Json manifest{{"format", checkpoint_format}, {"state", state}, {"files", Json::array()}};
  for (const std::string& file : files) manifest["files"].push_back(Json::parse(file));
  manifest["xxh3"] = checksum_of(manifest);
  write_json(folder / manifest_name, manifest);
}

Checkpoint::Checkpoint(fs::path folder) : folder_(std::move(folder)) {
  const fs::path path = folder_ / manifest_name;
  int64_t format = 0;
  try {
    manifest_ = std::make_shared<Json>(read_json(path));
    format = manifest_->at("format");
    if (format <= checkpoint_format) {
      if (manifest_->at("xxh3") != checksum_of(*manifest_)) {
        throw InputError("{} does not match its checksum", path.string());
      }
      for (const Json& entry : manifest_->at("files")) index_file(entry);
    }
  } catch (const InputError& error) {
    throw DamagedCheckpoint("{}", error.what());
  } catch (const Json::exception&) {
    throw DamagedCheckpoint("{} is malformed", path.string());
  }
  if (format > checkpoint_format) {
    throw InputError("{} has format {}, and this disttrain reads up to {}: use a newer one",
                     folder_.string(), format, checkpoint_format);
  }
}

void Checkpoint::index_file(const Json& entry) {
  const fs::path name = entry.at("name").get<std::string>();
  const auto file = std::make_shared<SafetensorsFile>(folder_ / name.filename());
  for (const auto& [tensor, fields] : entry.at("tensors").items()) {
    const Shape& stored = file->entry(tensor, dtype_of<float>()).info.shape;
    constexpr int64_t largest = int64_t{1} << 48;
    const Rows rows{fields.at("first"), fields.at("step"), stored.empty() ? 0 : stored[0]};
    if (stored.size() != 2 || stored[1] < 1 || rows.first < 0 || rows.first > largest ||
        rows.step < 1 || rows.step > largest / (rows.count + 1)) {
      throw InputError("{}: {} has impossible rows", file->file().path().string(), tensor);
    }
    Saved& known = tensors_[tensor];
    known.shape = fields.at("shape").get<Shape>();
    for (int64_t room = largest; const int64_t extent : known.shape) {
      if (extent < 1 || extent > room)
        throw InputError("{}: {} has an impossible shape", file->file().path().string(), tensor);
      room /= extent;
    }
    known.width = stored[1];
    known.parts.emplace_back(file, rows);
  }
}

const Json& Checkpoint::state() const { return manifest_->at("state"); }

void Checkpoint::verify() const {
  for (const Json& entry : manifest_->at("files")) {
    const fs::path path = folder_ / fs::path(entry.at("name").get<std::string>()).filename();
    if (entry.value("xxh3", Json()) != Checksum::of_file(path)) {
      throw DamagedCheckpoint("{} does not match its checksum", path.string());
    }
  }
}

const Checkpoint::Saved& Checkpoint::saved(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw InputError("{} has no {}", folder_.string(), name);
  return found->second;
}

void Checkpoint::read(const TensorRows& wanted) const {
  const Saved& known = saved(wanted.name);
  if (known.shape != wanted.shape || known.width != wanted.width) {
    throw InputError("{}: {} has the shape {}, but the model's has {}", folder_.string(),
                     wanted.name, known.shape, wanted.shape);
  }
  int64_t found = 0;
  for (const auto& [file, rows] : known.parts) found += read_overlap(*file, rows, wanted);
  if (found != wanted.rows.count) {
    throw DamagedCheckpoint("{} lacks rows of {}", folder_.string(), wanted.name);
  }
}

void Checkpoint::export_tensors(const std::vector<std::string>& names, const fs::path& path,
                                const Metadata& metadata) const {
  std::vector<TensorInfo> infos;
  for (const std::string& name : names) infos.push_back({.name = name, .shape = saved(name).shape});
  const Draft draft(path);
  SafetensorsWriter writer(draft.path(), infos, metadata);
  std::vector<float> buffer;
  for (const TensorInfo& info : infos) {
    const int64_t width = saved(info.name).width;
    const int64_t total = element_count(info.shape) / width;
    const int64_t chunk = divide_up(floats_per_read, width);
    for (int64_t start = 0; start < total; start += chunk) {
      const int64_t count = std::min(chunk, total - start);
      buffer.resize(count * width);
      read({info.name, info.shape, width, {start, 1, count}, {buffer.data(), width}});
      writer.append(std::as_bytes(std::span(buffer)));
    }
  }
  writer.finish();
  draft.publish();
}

}  // namespace disttrain
