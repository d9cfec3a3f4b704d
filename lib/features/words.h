#pragma once

#include <functional>
#include <string_view>

namespace disttrain {

// The case-folded words of a text in any script. A word is a run of letters, marks and digits, with
// any apostrophes inside it. In scripts that are written without spaces each character is a word,
// and so is each emoji or other symbol. Punctuation and HTML's line breaks only separate.
void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit);

}  // namespace disttrain
