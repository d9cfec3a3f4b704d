#include "core/json.h"

#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "core/error.h"
#include "core/text.h"

namespace disttrain {

Json parse_json(std::string_view text, std::string_view origin) {
  constexpr int deepest = 64;
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, Json& value) {
    using Event = Json::parse_event_t;
    if (depth > deepest) throw InputError("{}: nested more than {} deep", origin, deepest);
    if (event == Event::object_start) open_objects.emplace_back();
    if (event == Event::object_end) open_objects.pop_back();
    if (event == Event::key && !open_objects.back().insert(value.get<std::string>()).second) {
      throw InputError("{}: the key {} is given twice", origin, excerpt(value.get<std::string>()));
    }
    return true;
  };
  try {
    return Json::parse(text, check, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // "[json.exception.kind] the reason"
    throw InputError("{}: not valid UTF-8 JSON: {}", origin,
                     message.substr(message.find("] ") + 2, 300));
  }
}

std::string to_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json read_json(const fs::path& path, int64_t size_limit) {
  return parse_json(read_text(path, size_limit), path.string());
}

void write_json(const fs::path& path, const Json& value) {
  write_atomically(path, to_text(value, 2) + "\n");
}

}  // namespace disttrain
