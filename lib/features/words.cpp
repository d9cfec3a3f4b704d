#include "features/words.h"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <string>

#include "table/spelling.h"

namespace disttrain {
namespace {

enum class Class { separator, letter, mark, alone, apostrophe };

// Thai and Lao, Myanmar, Khmer, kana, and Han.
constexpr std::array<std::pair<int32_t, int32_t>, 7> written_without_spaces{{{0xE00, 0xEFF},
                                                                             {0x1000, 0x109F},
                                                                             {0x1780, 0x17FF},
                                                                             {0x3040, 0x30FF},
                                                                             {0x3400, 0x9FFF},
                                                                             {0xF900, 0xFAFF},
                                                                             {0x20000, 0x3FFFF}}};

Class class_of(int32_t code) {
  if ((code >= 'a' && code <= 'z') || (code >= '0' && code <= '9')) return Class::letter;
  if (code == '\'' || code == U'\u2019') return Class::apostrophe;
  if (code < 128) return Class::separator;
  const std::string_view category = utf8proc_category_string(code);
  if (category[0] == 'M') return Class::mark;
  if (category[0] != 'L' && category[0] != 'N')
    return category == "So" ? Class::alone : Class::separator;
  const auto holds = [&](auto block) { return code >= block.first && code <= block.second; };
  return std::ranges::any_of(written_without_spaces, holds) ? Class::alone : Class::letter;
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
    if (code == '<') {
      for (const std::string& tag : line_breaks()) size = rest.starts_with(tag) ? tag.size() : size;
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

const std::vector<std::string>& line_breaks() {
  static const std::vector<std::string> tags{"<br>", "<br/>", "<br />"};
  return tags;
}

std::pair<std::vector<std::string>, std::vector<std::string>> character_foldings() {
  std::vector<std::string> changed{"\u2019"};
  std::vector<std::string> folded{"'"};
  for (int32_t code = 1; code <= 0x10FFFF; ++code) {
    if (utf8proc_category(code) == UTF8PROC_CATEGORY_CN ||
        utf8proc_category(code) >= UTF8PROC_CATEGORY_CS)
      continue;
    std::string letter(4, '\0');
    letter.resize(utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(letter.data())));
    if (fold_text(letter) == letter) continue;
    changed.push_back(letter);
    folded.push_back(fold_text(letter));
  }
  return {changed, folded};
}

std::string word_pattern() {
  std::string unspaced;
  for (const auto& [first, last] : written_without_spaces)
    unspaced += fmt::format(R"(\x{{{:X}}}-\x{{{:X}}})", first, last);
  const std::string letter = fmt::format(R"((?:[^\PL{0}]|[^\PN{0}]))", unspaced);
  return fmt::format(R"({1}|\pM*{0}(?:{0}|\pM|'\pM*{0})*|[\pL\pN\p{{So}}]\pM*|\pM+)", letter,
                     fmt::join(line_breaks(), "|"));
}

}  // namespace disttrain
