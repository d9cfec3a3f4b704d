#include "comm/message.h"

#include <algorithm>
#include <cstring>

#include "core/error.h"
#include "core/range.h"

namespace disttrain {
namespace {

constexpr int64_t word = sizeof(int64_t);

}  // namespace

int64_t Message::size() const {
  int64_t total = 0;
  for (const Bytes array : arrays_) total += word + round_up(std::ssize(array), word);
  return total;
}

void Message::write_to(std::byte* wire) const {
  for (const Bytes array : arrays_) {
    const int64_t size = std::ssize(array);
    std::memcpy(wire, &size, word);
    wire = std::ranges::copy(array, wire + word).out;
    wire = std::fill_n(wire, round_up(size, word) - size, std::byte{0});
  }
}

Bytes MessageReader::next() {
  int64_t size = -1;
  if (std::ssize(rest_) >= word) std::memcpy(&size, rest_.data(), word);
  if (size < 0 || size > std::ssize(rest_) || word + round_up(size, word) > std::ssize(rest_)) {
    malformed();
  }
  const Bytes array = rest_.subspan(word, size);
  rest_ = rest_.subspan(word + round_up(size, word));
  return array;
}

void MessageReader::malformed() { throw Error("another rank sent a malformed message"); }

}  // namespace disttrain
