#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace disttrain {

// The case-folded words of a text in any script. A word is a run of letters, marks and digits, with
// any apostrophes inside it. In scripts that are written without spaces each character is a word,
// and so is each emoji or other symbol. Punctuation and HTML's line breaks only separate.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit);

// The same rules, for other programs: the characters that change and what they become, and then an
// RE2 pattern that finds each word or line break.
std::pair<std::vector<std::string>, std::vector<std::string>> character_foldings();
std::string word_pattern();
const std::vector<std::string>& line_breaks();

}  // namespace disttrain
