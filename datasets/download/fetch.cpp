#include "datasets/download/fetch.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "core/log.h"

namespace disttrain {
namespace {

bool is_archive(const std::string& name) {
  return name.ends_with(".zip") || name.ends_with(".tgz") || name.ends_with(".tar.gz");
}

void obtain(const RemoteFile& file, const fs::path& path, const std::string& mirror) {
  if (fs::exists(path)) {
    if (sha256_of(path) == file.sha256) return;
    throw InputError("{} is not the published file: its SHA-256 should be {}. Delete or replace it",
                     path.string(), file.sha256);
  }
  const std::string url = mirror.empty() ? file.url : fmt::format("{}/{}", mirror, file.name());
  log::info("Downloading {}", url);
  const Draft draft(path);
  try {
    download(url, draft.path());
    if (sha256_of(draft.path()) != file.sha256) throw Error("what came has the wrong checksum");
  } catch (const Error& error) {
    throw Error("cannot download {}: {}\n       Get it some other way, and put it at {}", url,
                error.what(), path.string());
  }
  draft.publish();
}

}  // namespace

void fetch(const std::vector<RemoteFile>& files, const fs::path& folder,
           const std::string& mirror) {
  const fs::path complete = folder / ".complete";
  if (fs::exists(complete)) return;
  make_folders(folder);
  const File lock(folder / ".lock", O_WRONLY | O_CREAT);
  if (!lock.lock(/*wait=*/false))
    log::info("Waiting for another process to fill {}", folder.string());
  lock.lock(/*wait=*/true);
  if (fs::exists(complete)) return;

  for (const RemoteFile& file : files) {
    obtain(file, folder / file.name(), mirror);
    if (is_archive(file.name())) unpack(folder / file.name(), folder);
  }
  if (::syncfs(lock.descriptor().get()) != 0) throw_errno("cannot write {}", folder.string());
  write_atomically(complete, "");
}

}  // namespace disttrain
