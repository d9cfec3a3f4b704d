#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/file.h"

namespace disttrain {

// Keeps keys in the order written, so that our files read well.
using Json = nlohmann::ordered_json;

// Parses JSON with comments. A repeated key or absurd nesting is an InputError, like bad syntax;
// `origin` begins its message.
Json parse_json(std::string_view text, std::string_view origin);

// Bytes that are not UTF-8, as a path's may be, are replaced.
std::string to_text(const Json& value, int indent = -1);

Json read_json(const fs::path& path, int64_t size_limit = 256'000'000);
void write_json(const fs::path& path, const Json& value);

}  // namespace disttrain
