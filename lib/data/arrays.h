#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "core/mapping.h"
#include "core/safetensors.h"

// Parsed data is a set of named arrays. Those whose names begin "fitted." were learned from the
// data, and travel with the model.
namespace disttrain {

// An array that grows on disk.
template <class T>
class Spool {
 public:
  explicit Spool(const File& file) : file_(&file) {}
  void append(std::span<const T> values) const { file_->write(std::as_bytes(values)); }

 private:
  const File* file_;
};

// What parsing has to tell the user. It is kept with the data, and said at each use.
struct Remark {
  bool is_warning;
  std::string text;
};

void print_remarks(const std::vector<Remark>& remarks);

class Arrays;

// Collects arrays of any size in bounded memory: the large ones wait in files under `workspace`.
class ArrayWriter {
 public:
  explicit ArrayWriter(fs::path workspace) : workspace_(std::move(workspace)) {}

  // The values must last as long as the writer, as those from `scratch` do.
  template <class T>
  void add(std::string name, std::span<T> values) {
    arrays_.push_back({std::move(name), dtype_of<T>(), std::as_bytes(values)});
  }
  template <class T>
  void add(std::string name, std::vector<T> values) {
    const auto owner = std::make_shared<std::vector<T>>(std::move(values));
    owned_.push_back(owner);
    add(std::move(name), std::span(*owner));
  }
  void add_count(std::string name, int64_t count) { add(std::move(name), std::vector{count}); }
  void add_text(std::string name, std::string_view text) {
    add(std::move(name), std::vector<uint8_t>(text.begin(), text.end()));
  }

  template <class T>
  Spool<T> spool(std::string name) {
    arrays_.push_back({std::move(name), dtype_of<T>(), {}, &new_file()});
    return Spool<T>(*arrays_.back().spooled);
  }

  // Zeroed working memory, which the system may page out.
  template <class T>
  std::span<T> scratch(int64_t count) {
    return new_scratch(count * int64_t{sizeof(T)}).as<T>();
  }

  void note(std::string text) { remarks_.push_back({false, std::move(text)}); }
  void warn(std::string text) { remarks_.push_back({true, std::move(text)}); }
  std::vector<Remark>& remarks() { return remarks_; }

  // Names for ways in which the files were written. They are no part of the data or its checksum,
  // but a run's serving file has an array of each name.
  std::vector<std::string> hints;

  // Returns the file's checksum.
  std::string write(const fs::path& path);
  // Or else they last only as long as the result.
  std::unique_ptr<Arrays> open();

 private:
  struct Array {
    std::string name;
    std::string dtype;
    Bytes bytes;
    const File* spooled = nullptr;
  };

  const File& new_file();
  const Mapping& new_scratch(int64_t size);

  fs::path workspace_;
  std::vector<Array> arrays_;
  std::vector<std::shared_ptr<void>> owned_;
  std::deque<File> files_;
  std::deque<Mapping> mappings_;
  std::vector<Remark> remarks_;
};

// The arrays of a file, mapped: all processes share one copy.
class Arrays {
 public:
  explicit Arrays(const fs::path& path);

  bool has(const std::string& name) const { return file_.entries().contains(name); }
  // A fitted array's name here: a preprocessing file leaves the prefix out.
  std::string fitted(const std::string& name) const {
    return has("fitted." + name) ? "fitted." + name : name;
  }
  template <class T>
  bool holds(const std::string& name) const {
    return has(name) && file_.entries().at(name).info.dtype == dtype_of<T>();
  }
  Bytes bytes(const std::string& name) const {
    return file_.entries().at(name).bytes.of(mapping_.as());
  }
  template <class T>
  std::span<const T> get(const std::string& name) const {
    const Bytes found = file_.entry(name, dtype_of<T>()).bytes.of(mapping_.as());
    return {reinterpret_cast<const T*>(found.data()), found.size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> get_or_none(const std::string& name) const {
    return has(name) ? get<T>(name) : std::span<const T>();
  }
  int64_t count(const std::string& name) const { return get<int64_t>(name).front(); }
  std::string_view text(const std::string& name) const {
    const std::span<const uint8_t> letters = get<uint8_t>(name);
    return {reinterpret_cast<const char*>(letters.data()), letters.size()};
  }

  Bytes all_bytes() const { return mapping_.as(); }
  const fs::path& path() const { return file_.file().path(); }
  // Opens this very file from another process, even after the cache has replaced it.
  fs::path lasting_path() const;

  // Copies the fitted arrays to a file of their own, and returns its checksum.
  std::string write_fitted(const fs::path& path) const;

 private:
  SafetensorsFile file_;
  Mapping mapping_;
};

}  // namespace disttrain
