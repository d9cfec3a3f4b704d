#include "features/words.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <string>

#include "table/spelling.h"

namespace disttrain {
namespace {

enum class Class { separator, letter, mark, alone, apostrophe };

// Thai and Lao, Myanmar, Khmer, kana, and Han.
bool is_written_without_spaces(int32_t code) {
  constexpr std::array<std::pair<int32_t, int32_t>, 7> blocks{{{0xE00, 0xEFF},
                                                               {0x1000, 0x109F},
                                                               {0x1780, 0x17FF},
                                                               {0x3040, 0x30FF},
                                                               {0x3400, 0x9FFF},
                                                               {0xF900, 0xFAFF},
                                                               {0x20000, 0x3FFFF}}};
  return std::ranges::any_of(
      blocks, [&](auto block) { return code >= block.first && code <= block.second; });
}

Class class_of(int32_t code) {
  if ((code >= 'a' && code <= 'z') || (code >= '0' && code <= '9')) return Class::letter;
  if (code == '\'' || code == U'\u2019') return Class::apostrophe;
  if (code < 128) return Class::separator;
  const std::string_view category = utf8proc_category_string(code);
  if (category[0] == 'M') return Class::mark;
  if (category[0] != 'L' && category[0] != 'N')
    return category == "So" ? Class::alone : Class::separator;
  return is_written_without_spaces(code) ? Class::alone : Class::letter;
}

}  // namespace

void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) {
  const std::string folded = fold_text(text);
  std::string word;
  Class before = Class::separator;
  const auto finish = [&] {
    if (word.ends_with('\'')) word.pop_back();
    if (!word.empty()) visit(word);
    word.clear();
  };
  for (std::string_view rest = folded; !rest.empty();) {
    int32_t code = static_cast<unsigned char>(rest[0]);
    size_t size = code < 128 ? 1
                             : utf8proc_iterate(reinterpret_cast<const uint8_t*>(rest.data()),
                                                std::ssize(rest), &code);
    for (const std::string_view tag : {"<br />", "<br/>", "<br>"}) {
      if (code == '<' && rest.starts_with(tag)) size = tag.size();
    }
    Class kind = class_of(code);
    if (kind == Class::apostrophe && before != Class::letter) kind = Class::separator;
    if (kind == Class::separator || kind == Class::alone ||
        (kind == Class::letter && before == Class::alone))
      finish();
    if (kind == Class::apostrophe) {
      word += '\'';
    } else if (kind != Class::separator) {
      word += rest.substr(0, size);
    }
    if (kind != Class::mark) before = kind;
    rest.remove_prefix(size);
  }
  finish();
}

}  // namespace disttrain
