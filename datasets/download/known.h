#pragma once

#include "data/reader.h"
#include "datasets/download/fetch.h"

namespace disttrain {

// A published data set that is fetched by name.
struct KnownData {
  TypeName type;
  std::unique_ptr<Reader> (*make_reader)();
  std::string folder;  // that its archive unpacks to
  std::vector<RemoteFile> files;
};

const std::vector<KnownData>& known_data();

// The format's reader, whose `path` is by default the download.
std::unique_ptr<Reader> make_known_reader(const KnownData& data);

}  // namespace disttrain
