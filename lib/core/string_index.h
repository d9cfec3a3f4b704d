#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace disttrain {

// Numbers distinct strings in order of first appearance. They must hold no NUL byte.
class StringIndex {
 public:
  StringIndex() : slots_(16) {}

  // The string's number, which is `size()` if it is new.
  int32_t add(std::string_view text) {
    const uint64_t key = key_of(text);
    Slot& slot = slots_[place_of(key, text)];
    return slot.number >= 0 ? slot.number : insert(slot, key, text);
  }
  // -1 if the string is not here.
  int32_t find(std::string_view text) const { return slots_[place_of(key_of(text), text)].number; }
  // Asks for the memory that a search for this string will read.
  void prefetch(std::string_view text) const { __builtin_prefetch(&slots_[home_of(key_of(text))]); }

  int32_t size() const { return static_cast<int32_t>(starts_.size()) - 1; }
  std::string_view operator[](int64_t number) const {
    return {text_.data() + starts_[number], text_.data() + starts_[number + 1]};
  }
  // All the strings, one after another.
  std::string_view all() const { return text_; }

 private:
  struct Slot {
    uint64_t key = 0;
    int32_t number = -1;
  };

  // A short string is its own key. A long one's is a hash that begins with a NUL byte.
  static uint64_t key_of(std::string_view text) {
    const size_t size = text.size();
    if (size > sizeof(uint64_t)) return std::hash<std::string_view>()(text) << 9 | 256;
    if (size >= 4) {
      uint32_t head = 0;
      uint32_t tail = 0;
      std::memcpy(&head, text.data(), 4);
      std::memcpy(&tail, text.data() + size - 4, 4);
      return head | uint64_t{tail} << 8 * (size - 4);
    }
    if (size == 0) return 0;
    const auto byte = [&](size_t at) { return uint64_t{static_cast<uint8_t>(text[at])} << 8 * at; };
    return byte(0) | byte(size / 2) | byte(size - 1);
  }

  size_t home_of(uint64_t key) const { return (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> shift_; }

  size_t place_of(uint64_t key, std::string_view text) const {
    for (size_t at = home_of(key);; at = (at + 1) & (slots_.size() - 1)) {
      const Slot& slot = slots_[at];
      if (slot.key == key && (text.size() <= sizeof(key) || (*this)[slot.number] == text)) {
        return at;
      }
      if (slot.number < 0) return at;
    }
  }

  int32_t insert(Slot& slot, uint64_t key, std::string_view text);

  std::vector<Slot> slots_;
  int shift_ = 60;
  std::string text_;
  std::vector<int64_t> starts_{0};
};

}  // namespace disttrain
