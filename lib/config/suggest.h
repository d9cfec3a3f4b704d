#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace disttrain {

// The end of a message about a wrong word: the nearest choice, if one is near, and all choices.
std::string suggest(std::string_view word, const std::vector<std::string>& choices);

}  // namespace disttrain
