#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/json.h"

namespace disttrain {

// A config as written, with the command line's overrides. It remembers where each value came
// from. Keys are dotted paths, such as "optimizer.lr".
class Document {
 public:
  explicit Document(const fs::path& file);
  Document(Json root, fs::path file);
  Document(const Document& other);
  Document& operator=(const Document&) = delete;
  ~Document();

  // Applies "key.path=value". The value is JSON, or else text.
  void set(std::string_view assignment);

  const Json& root() const { return *root_; }

  // What was typed for exactly this key, or null.
  const std::string* typed_text(const std::string& key) const;

  // Relative paths start from the file's folder, or in an override from the current one.
  fs::path resolve(const std::string& key, const fs::path& path) const;

  // Throws an InputError that names the file or the override, and the key.
  [[noreturn]] void fail(const std::string& key, std::string_view problem) const;

 private:
  bool is_overridden(const std::string& key) const;

  std::unique_ptr<Json> root_;
  fs::path file_;
  std::map<std::string, std::string> overrides_;
};

}  // namespace disttrain
