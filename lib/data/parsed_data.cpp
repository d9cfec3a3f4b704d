#include "data/parsed_data.h"

#include <malloc.h>

#include <nlohmann/json.hpp>

#include "config/describe.h"
#include "core/log.h"
#include "data/cache.h"

namespace disttrain {

ParsedData ParsedData::of(const Typed<Reader>& reader, const fs::path& earlier) {
  const std::vector<fs::path> sources = reader->sources();
  Json options = write_options(*reader);
  for (const std::string& name : reader->options_of_open()) options.erase(name);
  const Json key = Json::array({options, earlier.empty() ? "" : Checksum::of_file(earlier)});

  const CacheLease lease;
  const CacheEntry entry =
      cached(reader.type, key, sources, [&](const fs::path& file, Json& facts) {
        log::info("Preparing the data, once, in {}", file.parent_path().parent_path().string());
        // Each block allocates what the one before has freed. Handing that back would fault it in
        // anew.
        ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
        ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
        ::mallopt(M_TOP_PAD, 64 << 20);
        ArrayWriter arrays(file.parent_path());
        reader->parse(arrays, earlier.empty() ? nullptr : std::make_unique<Arrays>(earlier).get());
        for (const Remark& remark : arrays.remarks()) {
          facts["remarks"].push_back(Json::array({remark.is_warning, remark.text}));
        }
        facts["hints"] = arrays.hints;
        return arrays.write(file);
      });
  const Json facts = Json::parse(entry.facts);
  ParsedData data{
      std::make_shared<Arrays>(entry.file), entry.checksum, {}, earlier, facts.at("hints")};
  for (const Json& remark : facts.value("remarks", Json::array()))
    data.remarks.push_back({remark[0], remark[1]});
  lease.end(entry.file);
  ::malloc_trim(0);
  return data;
}

}  // namespace disttrain
