#include "data/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>

#include "core/checksum.h"
#include "core/environment.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"

namespace disttrain {
namespace {

// Raise this when the content of entries changes.
constexpr int cache_version = 7;
constexpr const char* content_name = "content";
constexpr const char* record_name = "record.json";

fs::path entries_folder() {
  fs::path folder = cache_folder() / "data";
  make_folders(folder);
  return folder;
}

double size_limit() {
  constexpr const char* variable = "DISTTRAIN_CACHE_GB";
  const std::string text = environment_variable(variable);
  if (text.empty()) return 50e9;
  char* end = nullptr;
  const double gigabytes = std::strtod(text.c_str(), &end);
  if (*end == '\0' && gigabytes >= 0) return gigabytes * 1e9;
  throw InputError("{}: expected a number of gigabytes, but got {}", variable, excerpt(text));
}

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

std::optional<CacheEntry> sound_entry(const fs::path& folder, const std::string& identity) {
  if (!fs::exists(folder)) return std::nullopt;
  try {
    const Json record = read_json(folder / record_name);
    if (record.at("sources") != identity) return std::nullopt;
    CacheEntry entry{folder / content_name, record.at("checksum"), record.at("facts")};
    if (record.at("facts_checksum") == Checksum::of_text(entry.facts) &&
        entry.checksum == Checksum::of_file(entry.file)) {
      std::error_code ignored;  // it would only be evicted sooner
      fs::last_write_time(folder, fs::file_time_type::clock::now(), ignored);
      return entry;
    }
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
    const std::string value = environment_variable(variable);
    if (!value.empty()) return fs::absolute(value) / within;
  }
  throw InputError("set DISTTRAIN_CACHE to a folder for parsed data: HOME is not set");
}

// One folder for each key, so that a changed source replaces its stale entry.
CacheEntry cached(std::string_view kind, const Json& key, const std::vector<fs::path>& sources,
                  const CacheBuilder& build) {
  const std::string identity = identity_of(sources);
  const fs::path folder =
      entries_folder() /
      fmt::format("{}-{}", kind, Checksum::of_text(to_text(Json::array({cache_version, key}))));
  const File lock(folder.string() + ".lock", O_WRONLY | O_CREAT);
  lock.lock(/*wait=*/true);
  if (std::optional<CacheEntry> entry = sound_entry(folder, identity)) return *entry;

  fs::remove_all(folder);
  const Draft draft(folder);
  make_folders(draft.path());
  Json facts;
  const std::string checksum = build(draft.path() / content_name, facts);
  if (identity_of(sources) != identity) {
    throw InputError("the data changed while it was being read; try again");
  }
  CacheEntry entry{folder / content_name, checksum, to_text(facts)};
  // Nothing is synced: what a power cut damages fails its checksum.
  File(draft.path() / record_name, O_WRONLY | O_CREAT)
      .write(to_text({{"sources", identity},
                      {"checksum", checksum},
                      {"facts_checksum", Checksum::of_text(entry.facts)},
                      {"facts", entry.facts}}));
  fs::rename(draft.path(), folder);
  return entry;
}

CacheLease::CacheLease()
    : limit_(size_limit()), lock_(entries_folder() / ".lock", O_RDWR | O_CREAT) {
  lock_.lock(/*wait=*/true, /*shared=*/true);
}

// Running jobs have their data open, so they lose nothing.
void CacheLease::end(const fs::path& spared) const {
  if (!lock_.lock(/*wait=*/false)) return;  // the last to finish will do it
  struct Use {
    fs::file_time_type time;
    fs::path folder;
    double size;
  };
  std::vector<Use> uses;
  double total = 0;
  std::error_code error;  // the user may be deleting the cache
  for (const auto& entry : fs::directory_iterator(lock_.path().parent_path(), error)) {
    if (entry.path() == lock_.path()) continue;
    if (entry.path().extension() == ".lock" || Draft::is_draft(entry.path())) {
      fs::remove_all(entry.path(), error);
      continue;
    }
    double size = 0;
    for (const auto& file : fs::directory_iterator(entry.path(), error)) {
      const uintmax_t bytes = file.file_size(error);
      size += error ? 0 : static_cast<double>(bytes);
    }
    total += size;
    if (entry.path() != spared.parent_path()) {
      uses.push_back({entry.last_write_time(error), entry.path(), size});
    }
  }
  std::ranges::sort(uses, {}, &Use::time);
  for (const Use& use : uses) {
    if (total <= limit_) break;
    fs::remove_all(use.folder, error);
    total -= use.size;
  }
}

}  // namespace disttrain
