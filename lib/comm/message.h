#pragma once

#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/file.h"

namespace disttrain {

// A sequence of arrays to send. It only points at them, so they must live until it is sent. On the
// wire each is its size in 8 bytes, then its bytes, padded to a multiple of 8.
class Message {
 public:
  template <std::ranges::contiguous_range Array>
  Message& add(const Array& array) {
    static_assert(std::is_trivially_copyable_v<std::ranges::range_value_t<Array>>);
    arrays_.push_back(std::as_bytes(std::span(array)));
    return *this;
  }

  template <class T>
  Message& add_value(const T& value) {
    return add(std::span(&value, 1));
  }

  template <class T>
  void add_value(const T&&) = delete;

  void clear() { arrays_.clear(); }
  int64_t size() const;
  void write_to(std::byte* wire) const;

 private:
  std::vector<Bytes> arrays_;
};

// Takes a received message apart in place, checking every size.
class MessageReader {
 public:
  MessageReader() = default;
  explicit MessageReader(Bytes wire) : rest_(wire) {}

  template <class T>
  std::span<const T> array() {
    const Bytes bytes = next();
    if (bytes.size() % sizeof(T) != 0) malformed();
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  template <class T>
  std::span<const T> array(int64_t expected_count) {
    const std::span<const T> found = array<T>();
    if (std::ssize(found) != expected_count) malformed();
    return found;
  }

  template <class T>
  T value() {
    return array<T>(1).front();
  }

  Bytes rest() const { return rest_; }

  std::string text() {
    const std::span<const char> letters = array<char>();
    return {letters.begin(), letters.end()};
  }

 private:
  Bytes next();
  [[noreturn]] static void malformed();

  Bytes rest_;
};

}  // namespace disttrain
