#pragma once

#include <string>
#include <vector>

#include "core/file.h"

namespace disttrain {

struct RemoteFile {
  std::string url;
  std::string sha256;

  std::string name() const { return url.substr(url.rfind('/') + 1); }
};

// Makes `folder` hold the files, checked, and each archive unpacked beside itself. Of all the
// processes that call this, one does the work. With a `mirror`, the files come from under that URL.
void fetch(const std::vector<RemoteFile>& files, const fs::path& folder,
           const std::string& mirror = "");

// These three need libraries that a build may leave out, and then throw an Error.
void download(const std::string& url, const fs::path& path);
std::string sha256_of(const fs::path& path);
// Writes plain files and folders alone, and none outside `folder`.
void unpack(const fs::path& archive, const fs::path& folder);

}  // namespace disttrain
