#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace disttrain {

namespace fs = std::filesystem;

using Bytes = std::span<const std::byte>;

// An open file, socket or piece of anonymous memory.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

// A file whose errors name its path.
class File {
 public:
  // `flags` are those of open(2).
  File(fs::path path, int flags);
  File(fs::path name, Descriptor open) : path_(std::move(name)), descriptor_(std::move(open)) {}

  const fs::path& path() const { return path_; }
  const Descriptor& descriptor() const { return descriptor_; }
  int64_t size() const;
  void read_at(int64_t offset, std::span<std::byte> into) const;
  // Reads all of the file, a block at a time.
  void for_each_block(const std::function<void(Bytes)>& visit) const;
  void write(Bytes bytes) const;
  void write(std::string_view text) const { write(std::as_bytes(std::span(text))); }
  void sync() const;

  // Takes a lock until the file is closed or its process dies. Without `wait`, returns false if
  // another process is in the way.
  bool lock(bool wait, bool shared = false) const;

 private:
  fs::path path_;
  Descriptor descriptor_;
};

// A file or folder that is built under a name of its own and appears at `target` whole or not at
// all. The caller must be the only writer of `target`.
class Draft {
 public:
  explicit Draft(fs::path target);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // Where the draft of `target` is built.
  static fs::path path_for(const fs::path& target);
  static bool is_draft(const fs::path& path) { return path.extension() == ".draft"; }

  const fs::path& path() const { return path_; }

  // Syncs the draft, with the files in it, and renames it over the target.
  void publish() const;

 private:
  fs::path target_;
  fs::path path_;
};

// A new folder in the system's place for them, which goes with this object.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void make_folders(const fs::path& folder);

// Reads a file or pipe of at most `limit` bytes.
std::string read_text(const fs::path& path, int64_t limit);

void write_atomically(const fs::path& path, std::string_view text);

}  // namespace disttrain
