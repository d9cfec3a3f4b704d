#include "config/document.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <ranges>

#include "core/error.h"
#include "core/text.h"

namespace disttrain {
namespace {

constexpr int64_t largest_config = 1'000'000;
constexpr int64_t most_key_parts = 16;

bool is_within(std::string_view key, std::string_view section) {
  return key.starts_with(section) && (key.size() == section.size() || key[section.size()] == '.');
}

Json parse_value(const std::string& text, const std::string& key) {
  const bool structured = text.starts_with('{') || text.starts_with('[');
  return structured || Json::accept(text) ? parse_json(text, "--set " + key) : Json(text);
}

// The member or element `name` of `parent`, made if need be; null if there can be none.
Json* child_of(Json& parent, const std::string& name) {
  if (parent.is_array()) {
    size_t index = 0;
    const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), index);
    const bool valid = error == std::errc() && *end == '\0' && index < parent.size();
    return valid ? &parent[index] : nullptr;
  }
  if (parent.is_string()) parent = Json{{"type", parent}};  // the short form of a section
  return parent.is_object() || parent.is_null() ? &parent[name] : nullptr;
}

}  // namespace

Document::Document(const fs::path& file) : Document(read_json(file, largest_config), file) {}

Document::Document(Json root, fs::path file)
    : root_(std::make_unique<Json>(std::move(root))), file_(std::move(file)) {
  if (!root_->is_object()) {
    throw InputError("{}: expected a JSON object", file_.string());
  }
}

Document::Document(const Document& other)
    : root_(std::make_unique<Json>(*other.root_)),
      file_(other.file_),
      overrides_(other.overrides_) {}

Document::~Document() = default;

void Document::set(std::string_view assignment) {
  const size_t equals = assignment.find('=');
  const std::string key(assignment.substr(0, equals));
  if (equals == std::string_view::npos || key.empty() ||
      std::ranges::count(key, '.') >= most_key_parts) {
    throw InputError("--set {}: expected key.path=value", excerpt(assignment));
  }
  Json* node = root_.get();
  for (const auto part : std::views::split(key, '.')) {
    const std::string name(part.begin(), part.end());
    node = child_of(*node, name);
    if (node == nullptr) throw InputError("--set {}: there is no {} to set", key, excerpt(name));
  }
  const std::string text(assignment.substr(equals + 1));
  *node = parse_value(text, key);
  std::erase_if(overrides_, [&](const auto& earlier) { return is_within(earlier.first, key); });
  overrides_[key] = text;
}

const std::string* Document::typed_text(const std::string& key) const {
  const auto found = overrides_.find(key);
  return found == overrides_.end() ? nullptr : &found->second;
}

bool Document::is_overridden(const std::string& key) const {
  return std::ranges::any_of(overrides_,
                             [&](const auto& set) { return is_within(key, set.first); });
}

fs::path Document::resolve(const std::string& key, const fs::path& path) const {
  const fs::path full = fs::absolute(is_overridden(key) ? path : file_.parent_path() / path);
  std::error_code error;  // an unreadable path is reported by whoever opens it
  const fs::path canonical = fs::weakly_canonical(full, error);
  const fs::path& resolved = error ? full : canonical;
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

void Document::fail(const std::string& key, std::string_view problem) const {
  throw InputError("{}: {}{}: {}", file_.string(), is_overridden(key) ? "--set " : "", key,
                   problem);
}

}  // namespace disttrain
