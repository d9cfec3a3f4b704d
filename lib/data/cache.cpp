#include "data/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>

#include "config/describe.h"
#include "core/log.h"

namespace disttrain {
namespace {

// Raise this when a reader's arrays change.
constexpr int cache_version = 1;

constexpr const char* data_name = "data.safetensors";
constexpr const char* record_name = "record.json";

// The change time is included because tools that restore a modification time cannot restore it.
std::string identity_of(const std::vector<fs::path>& sources) {
  std::string identity;
  for (const fs::path& source : sources) {
    struct stat status{};
    if (::stat(source.c_str(), &status) != 0) {
      throw_errno<InputError>("cannot read {}", source.string());
    }
    if (!S_ISREG(status.st_mode)) throw InputError("{} is not a file", source.string());
    identity += fmt::format("{} {} {} {}.{} {}.{}\n", source.string(), status.st_ino,
                            status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                            status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return Checksum::of_text(identity);
}

std::optional<std::string> sound_checksum(const fs::path& folder, const std::string& identity) {
  if (!fs::exists(folder)) return std::nullopt;
  try {
    const Json record = read_json(folder / record_name);
    if (record.at("sources") != identity) return std::nullopt;
    std::string checksum = Checksum::of_file(folder / data_name);
    if (record.at("checksum") == checksum) return checksum;
    log::warning("the cache in {} is damaged; parsing the data again", folder.string());
  } catch (const std::exception& error) {
    log::warning("{}; parsing the data again", error.what());
  }
  return std::nullopt;
}

}  // namespace

fs::path cache_folder() {
  for (const auto& [variable, within] : {std::pair{"DISTTRAIN_CACHE", ""},
                                         {"XDG_CACHE_HOME", "disttrain"},
                                         {"HOME", ".cache/disttrain"}}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return fs::absolute(value) / within;
  }
  throw InputError("set DISTTRAIN_CACHE to a folder for parsed data: HOME is not set");
}

// One folder for each set of options, so that a changed source replaces its stale entry.
CachedData cached(const Typed<Reader>& reader) {
  const std::string identity = identity_of(reader->sources());
  const Json key{cache_version, reader.type, write_options(*reader)};
  const fs::path folder =
      cache_folder() / "data" / fmt::format("{}-{}", reader.type, Checksum::of_text(key.dump()));
  make_folders(folder.parent_path());
  const File lock(folder.string() + ".lock", O_WRONLY | O_CREAT);
  lock.lock(/*wait=*/true);
  if (auto checksum = sound_checksum(folder, identity)) return {folder / data_name, *checksum};

  log::info("Preparing the data, once, in {}", folder.string());
  ArrayWriter arrays;
  reader->parse(arrays);
  if (identity_of(reader->sources()) != identity) {
    throw InputError("the data changed while it was being read; try again");
  }
  const Draft draft(folder);
  make_folders(draft.path());
  const std::string checksum = arrays.write(draft.path() / data_name);
  write_json(draft.path() / record_name, {{"sources", identity}, {"checksum", checksum}});
  fs::remove_all(folder);
  draft.publish();
  return {folder / data_name, checksum};
}

}  // namespace disttrain
